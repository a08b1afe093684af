"""What the next session is told of what was refused, what failed and what was planned."""

import pytest

from agents import one_shots
from orchestrator.core.errors import Refusal
from tasks.models import Handoff, Turn
from tests.support import REAL_CLIS
from tests.support.api import HOLD
from tests.support.waiting import wait_for


@pytest.fixture
def no_summaries(monkeypatch):
    """The record of the session then stands in, so a test can read it."""

    def refuse(*_):
        raise Refusal("unavailable", "No summary.")

    monkeypatch.setattr(one_shots, "run", refuse)


def record():
    return wait_for(lambda: Handoff.objects.filter(is_pending=False).last(), "the handoff").summary


@pytest.mark.parametrize("agent", ["demo", *REAL_CLIS])
def test_a_denied_command_is_handed_over_as_denied_with_the_note(
    model, project, no_summaries, agent
):
    task = project.start("@run touch made", permissionMode="ask", agent=agent)
    task.asking()
    task.post("answer", text="Never touch that").settled().post("clear")
    [call] = [line for line in record().split("\n") if line.startswith("Tool")]
    assert call == "Tool (denied, so it did not run): Run touch made"
    assert "Person: Denied. Never touch that" in record()


def test_failed_and_stopped_calls_are_marked(project, no_summaries):
    task = project.start(f"@run true\n@run false\n{HOLD}").wrote("started")
    task.post("stop").settled().post("clear")
    assert [line.split(":")[0] for line in record().split("\n") if line.startswith("Tool")] == [
        "Tool",
        "Tool (failed, or was refused)",
        "Tool (cut short)",
    ]


def test_a_denial_reaches_the_next_session_though_the_summary_omits_it(model, project):
    task = project.start("@run touch made", permissionMode="ask")
    task.asking()
    task.post("answer", text="Never touch that").settled().post("clear").send("Go on").settled()
    assert record() == "Done."
    assert "touch made\nPerson: Denied. Never touch that" in Turn.objects.last().prompt


@pytest.mark.parametrize("how", ["clear", "another agent"])
def test_an_open_plan_can_be_approved_in_the_next_session_which_gets_its_text(model, project, how):
    task = project.run("@plan Use COPPER", permissionMode="plan")
    task.post("clear") if how == "clear" else task.edit(agent="codex")
    assert task.messages("card")[0]["card"]["state"] == "open"
    task.post("answer", text="approve").settled()
    prompt = Turn.objects.last().prompt
    assert "Agent's plan: Use COPPER\nPerson: Approved." in prompt
    assert prompt.endswith("The plan is approved. Carry it out.")


def test_a_plan_that_a_new_mode_withdraws_still_reaches_the_next_session(model, project):
    task = project.run("@plan Use COPPER", permissionMode="plan")
    task.edit(permissionMode="ask").post("clear").send("Go on").settled()
    assert "Agent's plan: Use COPPER\n(The person has not answered.)" in Turn.objects.last().prompt
