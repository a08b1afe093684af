from django.apps import apps
from django.urls import reverse

from agents import connections, registry
from orchestrator.core import events
from projects.models import Clone
from tasks.events import TaskChanged
from tasks.models import QueuedMessage, Turn


def test_every_model_has_a_list_and_a_page_for_its_rows(project, browser_client):
    task = project.start("@write a.txt a\n@ask Well?")
    task.asking()
    task.send("Queued", idempotencyKey="k").post("stop").settled().post("merge")
    connections.check(registry.get("demo"))
    Clone.objects.create(url="/a", destination="/b")
    ours = (each for each in apps.get_models() if not each.__module__.startswith("django."))
    for model in ours:
        name = f"admin:{model._meta.app_label}_{model._meta.model_name}"
        assert browser_client.get(reverse(f"{name}_changelist"), {"q": "a"}).status_code == 200
        for row in model.objects.all()[:1]:
            assert browser_client.get(reverse(f"{name}_change", args=[row.pk])).status_code == 200


def test_a_list_is_searched_by_the_title_of_its_rows_tasks(project, browser_client):
    project.run(title="Walrus")
    project.run(title="Penguin")
    found = browser_client.get("/admin/tasks/turn/", {"q": "walrus"}).context["cl"].queryset
    assert [turn.task.title for turn in found] == ["Walrus"]


def test_history_cannot_be_changed_or_deleted(project, browser_client):
    project.run()
    for verb in ("change", "delete"):
        url = f"/admin/tasks/turn/{Turn.objects.get().pk}/{verb}/"
        assert browser_client.post(url, {"post": "yes"}).status_code == 403


def test_open_pages_hear_of_a_fix(project, browser_client):
    task = project.start("@ask Well?")
    task.asking()
    task.send("Queued").post("stop").settled()
    cursor, queued = events.cursor(), QueuedMessage.objects.get()
    browser_client.post(f"/admin/tasks/queuedmessage/{queued.pk}/delete/", {"post": "yes"})
    assert task["queued"] == 0
    assert events.since(cursor, [events.EVERYONE]).subjects(TaskChanged) == [task.id]
