import shutil

import pytest

from agents.models import OneShot
from tasks.models import Handoff, Turn
from tests.support import ACP_COMMAND, REAL_CLIS
from tests.support.api import HOLD
from tests.support.waiting import wait_for


def summarised(task):
    return wait_for(lambda: task.messages("divider")[-1]["summary"], "the summary")


@pytest.mark.parametrize("agent", REAL_CLIS)
def test_clear_starts_a_fresh_session_from_the_agents_own_summary(model, project, agent):
    task = (
        project.run("Build the TURBINE", agent=agent)
        .send("@write a.txt a\n@say Chose COPPER")
        .settled()
    )
    assert task.post("clear")["generation"] == 2
    assert summarised(task) == "Done."
    assert "Chose COPPER" in model.last_request
    assert (Handoff.objects.get().written_by, OneShot.objects.get().agent) == (agent, agent)
    assert OneShot.objects.get().output_tokens > 0

    Handoff.objects.update(summary="Half of the BLADES are on.")
    assert task.send("@say Onwards").settled().texts("assistant")[-1] == "Onwards"
    assert "Build the TURBINE" in model.last_request
    assert "Half of the BLADES are on." in model.last_request
    assert "COPPER" not in model.last_request
    assert task.changed == {"a.txt": "added"}


def test_the_next_turn_waits_for_the_summary_and_has_every_earlier_one(project):
    task = project.run("@say First")
    for _ in range(2):
        task.send(" /clear\r\n".strip()).send().settled()
    prompt = Turn.objects.last().prompt
    assert '<handoff note="session 1">\nDone.\n' in prompt
    assert '<handoff note="session 2">\nDone.\n' in prompt
    assert task.texts("assistant") == ["First", "Done.", "Done."]
    assert task["generation"] == 3


def test_clear_during_a_turn_takes_its_place_in_the_queue(project):
    task = project.start(HOLD).wrote("started").send("@say before").post("clear").send("@say after")
    assert task["generation"] == 1
    task.release().settled()
    assert list(Turn.objects.values_list("generation", flat=True)) == [1, 1, 2]


def test_clearing_twice_ends_one_session(project):
    assert project.run().post("clear").post("clear")["generation"] == 2


def test_an_excerpt_stands_in_when_no_summary_can_be_written(model, project):
    task = project.run("@say Chose COPPER", agent="codex")
    model.outage = "429 usage"
    assert "Agent: Chose COPPER" in summarised(task.post("clear"))
    assert Handoff.objects.get().written_by == ""


def test_another_agent_takes_over_from_the_first_ones_summary(model, project):
    task = project.run("Build the TURBINE", agent="claude").edit(agent="codex")
    task.send("@write a.txt a").settled()
    assert task.texts("divider") == ["Handed from Claude Code to Codex."]
    assert Handoff.objects.get().written_by == "claude"
    assert "input" in model.requests[-1]  # the Responses API
    assert "Build the TURBINE" in model.last_request
    assert (task.outcomes, task.changed) == (["ok", "ok"], {"a.txt": "added"})


def test_an_agent_that_cannot_summarise_leaves_it_to_the_utility_agent(model, project, api):
    assert api.call("PATCH", "/api/agents/acp", {"command": ACP_COMMAND})["connected"]
    summarised(project.run(agent="acp").post("clear"))
    assert Handoff.objects.get().written_by == "claude"


@pytest.mark.parametrize(
    ("agent", "store"), [("claude", "claude/projects"), ("codex", "codex/sessions")]
)
def test_a_lost_session_restarts_from_a_summary_and_keeps_the_message(
    model, project, scratch_env, agent, store
):
    task = project.run("Build the TURBINE", agent=agent)
    path = task["worktree"]
    shutil.rmtree(scratch_env / store)
    task.edit(title="Renamed").send("@say Still here").settled()
    assert "no longer has this task's session" in task.texts("divider")[0]
    assert task.texts("assistant")[-1] == "Still here"
    assert (task["worktree"], task["generation"], task["attention"]) == (path, 2, ["finished"])


def test_a_rate_limited_agent_does_not_hold_the_handoff_up(model, project, monkeypatch):
    monkeypatch.setattr("agents.one_shots._RETRY_SECONDS", 0.5)
    task = project.run(agent="claude")
    model.outage = "429 rate"
    summarised(task.edit(agent="demo"))
    assert Handoff.objects.get().written_by == "demo"
