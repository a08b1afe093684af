from django.apps import apps
from django.urls import reverse

from agents import connections, registry
from projects.models import Clone

OUR_APPS = (
    "core",
    "agents",
    "projects",
    "tasks",
    "reviews",
    "chains",
    "verification",
    "landing_queue",
    "services",
    "site",
)


def test_every_model_has_a_list_and_a_page_for_its_rows(project, browser_client):
    task = project.start("@write a.txt a\n@ask Well?")
    task.asking()
    task.send("Queued", idempotencyKey="k").post("stop").settled().post("merge")
    connections.check(registry.get("demo"))
    Clone.objects.create(url="/a", destination="/b")
    for model in (each for app in OUR_APPS for each in apps.get_app_config(app).get_models()):
        name = f"admin:{model._meta.app_label}_{model._meta.model_name}"
        assert browser_client.get(reverse(f"{name}_changelist"), {"q": "a"}).status_code == 200
        for row in model.objects.all()[:1]:
            assert browser_client.get(reverse(f"{name}_change", args=[row.pk])).status_code == 200
