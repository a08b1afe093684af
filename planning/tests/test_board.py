import pytest

from planning import board
from projects.models import Project
from tests.support.api import HOLD


def columns(q="", agent="", priority=None, **limits):
    found = board.columns(board.matching(Project.objects.get(), q, agent, priority), limits)
    return {each.place: [task.title for task in each.tasks] for each in found if each.tasks}


@pytest.fixture
def bulk(browser_client):
    def bulk(action, *tasks):
        body = {"do": action, "ids": [task.id for task in tasks]}
        return browser_client.post("/tasks/bulk", body, headers={"HX-Request": "true"})

    return bulk


def test_columns_hold_tasks_by_priority_and_then_the_newest(project):
    for title, priority in (
        ("Old", "normal"),
        ("Été", "urgent"),
        ("New", "normal"),
        ("Low", "low"),
    ):
        project.create(title=title, priority=priority)
    project.run("@fail 500", title="Failed")
    project.create(title="Dropped").edit(status="cancelled")
    assert columns() == {
        "not_started": ["Été", "New", "Old", "Low"],
        "needs_you": ["Failed"],
        "done": ["Dropped"],
    }
    assert columns(not_started=2)["not_started"] == ["Été", "New"]
    assert columns(q="ÉTÉ") == columns(priority=3) == {"not_started": ["Été"]}
    assert columns(q="(") == columns(agent="codex") == {}


def test_reaching_in_progress_starts_a_task(project, bulk):
    task = project.create("@say Begun")
    bulk("to:in_progress", task)
    assert task.settled().texts("assistant") == ["Begun"]
    assert bulk("to:not_started", task).json()["error"]["code"] == "already_started"
    bulk("to:in_review", task)
    assert columns() == {"in_review": ["A task"]}


def test_a_bulk_action_goes_on_past_a_refusal_and_names_it(project, bulk):
    busy, idle = project.start(HOLD, title="Busy").wrote("started"), project.create()
    message = bulk("to:done", busy, idle).json()["error"]["message"]
    assert message.startswith("1 of 2 were left as they were.\n“Busy”: The agent is working.")
    assert (busy["status"], idle["status"]) == ("in_progress", "done")


def test_dismissing_takes_only_a_suggestion(project, bulk):
    task = project.run("@write a.txt a")
    assert bulk("dismiss", task).json()["error"]["code"] == "not_suggested"
