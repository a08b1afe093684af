"""What real agents do in a turn besides talking."""

import asyncio
import json

import pytest
from django.conf import settings

from agents import tools
from agents.contract import ToolSpec
from agents.drivers.claude import turn as claude_turn
from orchestrator.core.processes import Owner
from tasks.models import ToolCall, Turn
from tests.support import ACP_COMMAND, REAL_CLIS
from tests.support.waiting import wait_for


@pytest.fixture
def offer(monkeypatch):
    def offer(name, handle):
        tool = tools.Tool(
            ToolSpec(name, "For a test.", {"type": "object", "properties": {}}), handle
        )
        monkeypatch.setattr(tools, "REGISTRY", [*tools.REGISTRY, tool])

    return offer


def in_background(command):
    return f"@tool Bash {json.dumps({'command': command, 'run_in_background': True})}"


def test_a_turn_stays_open_until_its_background_command_has_finished(model, project):
    task = project.start(
        in_background("until [ -e go ]; do sleep 0.05; done; touch late"), agent="claude"
    )
    wait_for(lambda: any("Waiting for background work" in text for text in task.texts("notice")))
    assert task["running"]
    task.worktree.write({"go": ""})
    assert "late" in task.settled().changed
    assert (task.outcomes, task.texts("assistant")) == (["ok"], ["Done.", "Done."])


def test_a_background_command_that_never_ends_does_not_hold_the_turn_for_ever(
    model, project, monkeypatch
):
    monkeypatch.setattr(claude_turn, "BACKGROUND_SECONDS", 0.5)
    task = project.run(in_background("sleep 300"), agent="claude")
    assert (task.outcomes, task.texts("notice")[-1]) == (
        ["ok"],
        "Ended, after waiting for it: sleep 300",
    )
    assert not Owner(settings.HOME).processes()


def test_ten_turns_call_one_tool_at_once_and_each_call_is_its_own(model, project, api, offer):
    api.call("PATCH", "/api/agents/acp", {"command": ACP_COMMAND})
    callers = []

    async def meet(call):
        callers.append(call.caller)
        while len(callers) < 10:
            await asyncio.sleep(0.02)
        return f"turn {call.caller}"

    offer("meet_up", meet)
    tasks = [
        project.start("@tool meet_up", agent=agent) for agent in [*REAL_CLIS * 4, "acp", "acp"]
    ]
    assert [task.settled().outcomes for task in tasks] == [["ok"]] * 10
    assert [call.output for call in ToolCall.objects.all()] == [
        f"turn {call.message.turn_id}" for call in ToolCall.objects.all()
    ]
    assert len(set(callers)) == ToolCall.objects.count() == 10


@pytest.mark.parametrize("agent", REAL_CLIS)
def test_a_tool_runs_once_after_a_question_on_a_later_message(model, project, offer, agent):
    calls = []

    async def finish(call):
        calls.append(call.caller)
        return "Recorded."

    offer("finish_up", finish)
    task = project.run(agent=agent).send("@ask Ready? | Yes | No\n@tool finish_up")
    task.asking()
    task.post("answer", text="Yes").settled()
    assert calls == [Turn.objects.last().pk]


def test_a_faulty_tool_is_reported_as_a_fault_and_the_turn_goes_on(project, offer):
    async def fail(call):
        raise OSError("disk on fire")

    offer("burn", fail)
    task = project.run('@tool burn\n@tool ask_user {"questions": []}\n@say Still going')
    assert ToolCall.objects.get().output == "Orchestrator hit a fault in burn: disk on fire"
    assert (task.texts("assistant"), task.messages("card")) == (["Still going"], [])


@pytest.mark.parametrize("agent", [*REAL_CLIS, "acp"])
def test_a_5_mb_result_and_odd_unicode_leave_the_turn_intact(
    model, project, api, offer, agent, repo
):
    async def flood(call):
        return "start " + "0123456789" * 500_000 + " end"

    offer("flood", flood)
    if agent == "acp":
        api.call("PATCH", "/api/agents/acp", {"command": ACP_COMMAND})
    odd = "a\u2028b \u202eright-to-left 👩‍👩‍👧 e\u0301 \ufffe"
    script = (
        "@tool flood\n@run head -c 5000000 /dev/zero | tr '\\0' x\n@run printf "
        "'a\\0b\\377\\355\\240\\200'"
    )
    task = project.run(f"{script}\n@say {odd}", agent=agent)
    assert (task.outcomes, task.texts("assistant")) == (["ok"], [odd])
    assert [(call.state, 0 < len(call.output) < 201_000) for call in ToolCall.objects.all()] == [
        ("ok", True)
    ] * 3


def test_an_edit_of_a_large_file_leaves_claudes_turn_intact(model, project, repo):
    repo.commit({"big.txt": "needle\n" + "0123456789\n" * 500_000})
    read = {"file_path": "big.txt", "limit": 5}
    edit = {"file_path": "big.txt", "old_string": "needle", "new_string": "thread"}
    task = project.run(
        f"@tool Read {json.dumps(read)}\n@tool Edit {json.dumps(edit)}", agent="claude"
    )
    assert (task.outcomes, task.changed) == (["ok"], {"big.txt": "modified"})
    assert ToolCall.objects.last().diff.startswith("@@ -1,4 +1,4 @@\n-needle\n+thread\n")


def test_a_to_do_list_is_one_entry_that_changes(project):
    task = project.run("@todo [>] Read | Write\n@say Reading\n@todo [x] Read | [>] Write")
    assert task.texts("todos") == ["[x] Read\n[>] Write"]


def test_usage_is_stored_for_each_turn_and_summed_for_the_task(model, project, browser_client):
    task = project.run("@say " + "word " * 400, agent="claude").send("@say Short").settled()
    exact = task.get("turns")
    first, second = (turn["usage"] for turn in exact["turns"])
    assert second["outputTokens"] < 20 < first["outputTokens"]
    assert exact["usage"]["costUsd"] == pytest.approx(first["costUsd"] + second["costUsd"])
    assert "Cost at API prices: $0." in browser_client.get(f"/tasks/{task.id}/context-panel").text


def test_an_estimate_carries_a_tilde_and_an_unknown_price_says_so(
    model, project, browser_client, scratch_env
):
    def cost(task):
        page = browser_client.get(f"/tasks/{task.id}/context-panel").text
        return page.partition("Cost at API prices: ")[2][:7]

    assert cost(project.run(agent="codex")).startswith("~$0.")
    config = scratch_env / "codex/config.toml"
    config.write_text('model = "home-made-7b"\n' + config.read_text())
    task = project.run(agent="codex")
    assert (cost(task), task.get("turns")["usage"]["costUsd"]) == ("unknown", None)
