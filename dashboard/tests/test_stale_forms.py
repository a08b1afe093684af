"""A form that stays open while its row changes elsewhere writes only what was edited in it."""

from html.parser import HTMLParser

import pytest
from django.db import connection

from agents import actions as agent_actions
from agents.models import Preferences
from dashboard.actions import save_automation
from planning.models import Automation
from projects import base_branches
from projects.models import Project
from tasks.models import Task
from worktrees.actions import save_worktree_preferences
from worktrees.models import WorktreePreferences


class OpenForm(HTMLParser):
    """What a browser would send of a page's fields, as they were when it was opened."""

    def __init__(self, client, url, response=None):
        super().__init__()
        self.client, self.url, self.values, self._open = client, url, {}, None
        self.response = response or client.get(url)
        self.feed(self.response.text)

    def handle_starttag(self, tag, attributes):
        found = dict(attributes)
        if tag in ("select", "textarea"):
            self._open = (tag, found.get("name"))
        elif tag == "option" and self._open:
            if "selected" in found or self._open[1] not in self.values:
                self.values[self._open[1]] = [found["value"]]
        elif tag == "input" and "name" in found and found.get("type") != "submit":
            is_tick = found.get("type") in ("checkbox", "radio")
            if not is_tick or "checked" in found:
                value = found.get("value", "on" if is_tick else "")
                self.values.setdefault(found["name"], []).append(value)

    def handle_data(self, data):
        if self._open and self._open[0] == "textarea":
            self.values[self._open[1]] = [data.removeprefix("\n")]

    def handle_endtag(self, tag):
        if tag in ("select", "textarea"):
            self._open = None

    def save(self, to=None, **edits):
        sent = self.values | {name: [value] for name, value in edits.items()}
        sent = {name: [each.replace("\n", "\r\n") for each in sent[name]] for name in sent}
        return OpenForm(self.client, self.url, self.client.post(to or self.url, sent))


@pytest.fixture
def admin_form(browser_client):
    def open_form(model, pk=1):
        path = f"{model._meta.app_label}/{model._meta.model_name}"
        return OpenForm(browser_client, f"/admin/{path}/{pk}/change/")

    return open_form


def test_a_stale_admin_form_changes_only_the_title_of_a_task_that_has_merged(project, admin_form):
    task = project.run("@write a.txt a\n\n  indented ")
    form = admin_form(Task, task.id)
    task.send("@write b.txt b").settled().edit(description="Newer", priority="high").post("merge")
    before = Task.objects.values().get()
    assert form.save(title=" A  new title ").response.status_code == 302
    assert Task.objects.values().get() == before | {"title": "A new title"}
    assert task["status"] == "done"


@pytest.mark.parametrize(
    ("edit", "status", "reason"),
    [
        ({"agent": "claud"}, 200, "There is no agent “claud”."),
        ({"model": "nonesuch"}, 400, "has no model “nonesuch”"),
        ({"status": "not_started"}, 409, "This task has already started."),
    ],
)
def test_a_refused_admin_form_comes_back_as_typed_and_is_still_safe(
    project, admin_form, edit, status, reason
):
    task = project.run("@write a.txt a")
    form = admin_form(Task, task.id)
    task.post("merge")
    refused = form.save(title="Typed", **edit)
    assert (refused.response.status_code, reason in refused.response.text) == (status, True)
    assert (refused.values["title"], task["title"]) == (["Typed"], "A task")
    refused.save(**{name: form.values[name][0] for name in edit})
    assert (task["title"], task["status"], task["agent"]) == ("Typed", "done", "demo")


def test_a_change_of_agent_in_the_admin_hands_the_session_over(project, admin_form):
    task = project.run()
    admin_form(Task, task.id).save(agent="codex")
    assert (task["agent"], task["generation"], Task.objects.get().session) == ("codex", 2, None)


def test_the_admin_says_when_a_task_went_to_the_trash_meanwhile(project, admin_form):
    task = project.create()
    form = admin_form(Task, task.id)
    task.delete()
    assert "Restore it first" in form.save(title="Typed").response.text


def test_a_project_is_checked_in_the_admin_outside_any_transaction(
    project, admin_form, repo, monkeypatch
):
    local_branch, in_transaction = base_branches.local_branch, []

    def watched(*arguments):
        in_transaction.append(connection.in_atomic_block)
        local_branch(*arguments)

    monkeypatch.setattr(base_branches, "local_branch", watched)
    form = admin_form(Project, project.id)
    assert "There is no agent" in form.save(default_agent="claud").response.text
    assert "still at" in form.save(path=str(repo.path.parent)).response.text
    assert form.save(base_branch="nonesuch").response.status_code >= 400
    assert (Project.objects.get().base_branch, in_transaction) == ("main", [False])


@pytest.mark.parametrize("page", ["/admin/projects/project/{}/change/", "/projects/{}/settings"])
def test_a_stale_project_form_keeps_newer_settings(project, browser_client, page):
    project.edit(trusted=True, context="Two\nlines")
    form = OpenForm(browser_client, page.format(project.id))
    project.edit(trusted=False, defaultMode="ask", context="Newer", checkCommand="true")
    before = Project.objects.values().get()
    form.save(name="Renamed")
    assert Project.objects.values().get() == before | {"name": "Renamed"}


@pytest.mark.parametrize(
    ("model", "save", "newer", "edit", "bad"),
    [
        (
            Preferences,
            agent_actions.save_preferences,
            {"default_agent": "codex"},
            {"max_turns": "3"},
            {"max_turns": "0"},
        ),
        (
            Automation,
            save_automation,
            {"background_jobs": False},
            {"recap_mode": "off"},
            {"notify_urls": "my phone"},
        ),
        (
            WorktreePreferences,
            save_worktree_preferences,
            {"reclaim_on_landing": True},
            {"editor": "zed"},
            {"reclaim_after_days": "0"},
        ),
    ],
)
def test_the_admin_validates_preferences_and_keeps_newer_ones(
    admin_form, model, save, newer, edit, bad
):
    save()
    form = admin_form(model)
    save(**newer)
    assert "errornote" in form.save(**bad).response.text
    form.save(**edit)
    assert model.objects.filter(**newer, **edit).exclude(**bad).exists()


def test_a_stale_automation_form_keeps_newer_settings(browser_client):
    form = OpenForm(browser_client, "/settings/automation")
    save_automation(background_jobs=False)
    form.save(recap_mode="off")
    assert Automation.objects.filter(background_jobs=False, recap_mode="off").exists()


def test_a_stale_choice_of_agent_keeps_a_newer_mode(project, browser_client):
    task = project.create(permissionMode="auto")
    form = OpenForm(browser_client, f"/tasks/{task.id}/controls")
    task.edit(permissionMode="plan")
    form.save(agent="codex")
    assert (task["agent"], task["permissionMode"]) == ("codex", "plan")


def test_stale_agent_and_storage_settings_keep_newer_ones(browser_client):
    agents, storage = (OpenForm(browser_client, url) for url in ("/settings", "/settings/storage"))
    agent_actions.save_preferences(default_agent="codex")
    save_worktree_preferences(reclaim_after_days=9)
    agents.save("/agents/preferences", max_turns="3")
    storage.save(editor="zed")
    assert Preferences.objects.filter(default_agent="codex", max_turns=3).exists()
    assert WorktreePreferences.objects.filter(reclaim_after_days=9, editor="zed").exists()
