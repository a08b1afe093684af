"""What the real CLIs do besides answering, and what the person hears of it."""

import json
import os
import sys
from pathlib import Path

import pytest

from agents import registry
from agents.contract import Mode
from agents.events import (
    Delayed,
    FailureKind,
    Notice,
    PlanUsed,
    Spent,
    ToolFinished,
    ToolStarted,
    Verdict,
)
from agents.run import Asked
from tests.support import REAL_CLIS, mcp_server
from tests.support.api import tool
from tests.support.scripted_model.clients import subscription_env
from tests.support.terminal_cli import add_mcp_server, write_own

only_claude = pytest.mark.parametrize("driver", ["claude"], indirect=True)
only_codex = pytest.mark.parametrize("driver", ["codex"], indirect=True)


@pytest.fixture(params=REAL_CLIS)
def driver(request):
    return registry.get(request.param)


@pytest.fixture
def with_server(driver, model):
    add_mcp_server(driver.id, "theirs", sys.executable, mcp_server.__file__)


def settings(**values):
    write_own("claude", {"settings.json": json.dumps(values)})


def notices(turn):
    return [each.text for each in turn.all(Notice)]


def test_plan_windows_and_a_broken_server_are_reported_and_nothing_else(start, driver, model):
    model.plan_use = (42, 10)
    os.environ.update(subscription_env(model.url))
    add_mcp_server(driver.id, "broken", "false")
    turn = start("@sleep 1").succeed()
    windows = turn.all(PlanUsed)[-1].windows
    assert [(each.name, each.used_percent) for each in windows] == [("5 hours", 42), ("7 days", 10)]
    assert windows[0].resets_at < windows[1].resets_at
    assert {text[:37] for text in notices(turn)} == {"The MCP server “broken” did not start"}


@pytest.mark.usefixtures("with_server")
def test_an_mcp_servers_form_and_link_go_to_the_person(start):
    turn = start(f"{tool('form')}\n{tool('link')}")
    for reply in ("many", "3"):
        turn.run.answer(turn.until(Asked).ask_id, [reply])
    asked = turn.until(Asked)
    assert "http://127.0.0.1/in" in asked.about.use.detail
    turn.run.answer(asked.ask_id, Verdict(False))
    outputs = [each.output for each in turn.succeed().all(ToolFinished)]
    assert ('"size": 3' in outputs[0], "decline" in outputs[1]) == (True, True)


def test_an_overloaded_server_is_named(start):
    turn = start("@fail 503 overloaded", environment={"CLAUDE_CODE_MAX_RETRIES": "1"}).finish()
    assert turn.failure.kind is FailureKind.SERVER_ERROR


@only_claude
@pytest.mark.usefixtures("with_server")
def test_plan_mode_searches_whatever_the_settings_allow(start, worktree):
    settings(permissions={"allow": ["Bash(grep:*)", "Bash(touch:*)"]})
    script = f"@run grep -c '' README.md\n@run touch a\n{tool('look')}\n{tool('change')}"
    turn = start(script, mode=Mode.PLAN).succeed()
    assert [each.failed for each in turn.all(ToolFinished)] == [False, True, False, True]


@only_claude
def test_a_memory_needs_no_card_but_the_settings_do(start):
    own = Path(os.environ["CLAUDE_CONFIG_DIR"])
    turn = start(f"@write {own}/projects/app/memory/a.md Noted\n@write {own}/settings.json x")
    assert turn.until(Asked).about.use.detail.endswith("settings.json")
    assert (own / "projects/app/memory/a.md").read_text() == "Noted\n"
    turn.run.stop()


@only_claude
def test_no_sub_agent_gets_a_worktree_in_the_persons_checkout(start, repo, worktree):
    defined = "---\nname: loner\ndescription: Alone\nisolation: worktree\n---\nWork."
    write_own("claude", {"agents/loner.md": defined})
    call = {"description": "Help", "run_in_background": False}
    asked = tool("Agent", prompt="@run touch made", isolation="worktree", **call)
    by_definition = tool("Agent", prompt="@run touch too", subagent_type="loner", **call)
    start(f"{asked}\n{by_definition}").succeed()
    assert (worktree.path / "made").exists()
    assert repo.git("branch", "--format=%(refname:short)").split() == ["main", "work/task"]
    assert not (repo.path / ".claude").exists()


@only_claude
def test_a_blocked_prompt_fails_its_turn(start, model):
    settings(
        hooks={
            "UserPromptSubmit": [
                {"hooks": [{"type": "command", "command": "echo No way >&2; exit 2"}]}
            ]
        }
    )
    failure = start("Hello").finish().failure
    assert (failure.kind, "No way" in failure.message, model.requests) == (
        FailureKind.BLOCKED,
        True,
        [],
    )


@only_claude
def test_extra_usage_and_a_fallback_model_are_said(start, model):
    model.plan_use, model.is_on_extra_usage = (100, 10), True
    os.environ.update(subscription_env(model.url))
    assert "paid extra usage" in notices(start("Hello").succeed())[0]
    settings(model="opus", fallbackModel=["haiku"])
    turn = start("@fail 529")
    assert turn.until(Delayed).reason.endswith("retry 1")
    assert "Haiku" in turn.until(Notice).text
    turn.run.stop()


@only_claude
def test_local_instructions_and_rules_load_and_opusplan_is_not_pinned(start, model, worktree):
    worktree.write({"CLAUDE.local.md": "Be LOCAL.", ".claude/rules/a/b.md": "A RULE."})
    settings(model="opusplan")
    first = start("Hello").succeed()
    assert (model.last_request.count("Be LOCAL."), model.last_request.count("A RULE.")) == (1, 1)
    start("Plan it", mode=Mode.PLAN, session=first.session).succeed()
    assert [each["model"].split("-")[1] for each in model.requests] == ["sonnet", "opus"]


@only_codex
def test_a_question_that_does_not_block_still_gets_its_card(start, model):
    asking = tool(
        "request_user_input_async", questions=[{"title": "Which?", "options": ["a", "b"]}]
    )
    turn = start(f"{asking}\n@run true")
    asked = turn.until(Asked)
    turn.until(ToolFinished)
    turn.run.answer(asked.ask_id, ["PINEAPPLE"])
    turn.succeed()
    assert (asked.about[0].text, "PINEAPPLE" in model.last_request) == ("Which?", True)


@only_codex
def test_a_goal_lasts_beyond_one_of_codexs_turns(start, model):
    turn = start("", typed="/goal Be green")
    for _ in range(2):
        turn.until(Spent)
    model.script = tool("update_goal", status="complete")
    assert notices(turn.succeed()) == ["The goal is complete: Be green"]


@only_codex
def test_a_stopped_request_has_an_unknown_cost(start):
    turn = start("@run sleep 60")
    turn.until(ToolStarted)
    turn.run.stop()
    assert turn.succeed().all(Spent)[-1].cost is None
