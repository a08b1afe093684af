from unittest.mock import create_autospec

import pytest

from agents.run import AgentRun
from tasks.models import Turn
from tests.support import REAL_CLIS
from tests.support.api import HOLD
from tests.support.waiting import wait_for


def queued_paths(task):
    return [f"{task.path}/queue/{each['id']}" for each in task.get("queue")["queue"]]


def test_queued_messages_can_be_edited_and_removed(project, api):
    task = project.start(HOLD).wrote("started").send("@say one").send("@say two").send("@say three")
    first, second, _ = queued_paths(task)
    api.call("PATCH", first, {"text": "@say uno"})
    api.call("DELETE", second)
    assert task.release().settled().texts("assistant") == ["Done.", "uno", "three"]
    api.refusal("PATCH", first, {"text": "Too late"}, 404)


@pytest.mark.parametrize("agent", [*REAL_CLIS, "demo"])
def test_a_queued_message_can_join_the_running_turn(model, project, api, agent, monkeypatch):
    spy = create_autospec(AgentRun.interject, side_effect=AgentRun.interject)
    monkeypatch.setattr(AgentRun, "interject", spy)
    task = project.start(HOLD, agent=agent).wrote("started").send("@say later").send("Use SAFFRON")
    api.call("POST", f"{queued_paths(task)[1]}/send")
    assert task["queued"] == 1
    wait_for(lambda: spy.called, "it to reach the agent")
    task.release().settled()
    assert task.outcomes == ["ok", "ok"]
    assert task.texts("user")[1:] == ["Use SAFFRON", "@say later"]
    assert agent == "demo" or model.last_request.count("Use SAFFRON") == 1


def test_a_correction_sent_while_the_turn_is_stopping_runs_the_queue(project):
    task = project.start("@run trap '' TERM; touch started; sleep 300").wrote("started")
    task.send("@say queued").post("stop").send("@say corrected")
    wait_for(lambda: task.texts("assistant") == ["queued", "corrected"])
    assert task.settled().outcomes == ["stopped", "ok", "ok"]


def queued(task):
    return [each["text"] for each in task.get("queue")["queue"]]


def test_a_message_that_never_reached_the_stopped_agent_is_queued_again(project):
    task = project.start(HOLD).wrote("started").send("First").send("Urgent")
    task.post(f"queue/{task.get('queue')['queue'][1]['id']}/send").post("stop").settled()
    assert (queued(task), task.texts("user")[1:]) == (["Urgent", "First"], [])
    task.api.call("DELETE", f"{task.path}/queue/{task.get('queue')['queue'][0]['id']}")
    task.post("queue/resume").settled()
    assert "Urgent" not in Turn.objects.last().prompt


def test_after_a_stop_nothing_overtakes_the_queue(project):
    for text in ("Second", "/clear"):
        task = project.start(HOLD).wrote("started").send("First").post("stop").settled()
        task.send(text).settled()
        said = [each["text"] for each in task.messages() if each["role"] in ("user", "divider")]
        assert said[1:] == ["First", text.replace("/clear", "Context cleared.")]


def test_a_message_waits_while_it_is_being_edited(project):
    task = project.start(HOLD).wrote("started").send("Old")
    route = f"queue/{task.get('queue')['queue'][0]['id']}"
    assert task.post(f"{route}/hold").release().settled().outcomes == ["ok"]
    assert task.post(route, text="New").settled().texts("user")[1:] == ["New"]
