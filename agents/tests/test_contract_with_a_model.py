"""The part of the contract that is about what reaches the model, so for the two real CLIs."""

import json
import os
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import psutil
import pytest

from agents import registry
from agents.contract import Account, Image, Interjection, Mode
from agents.events import (
    ContextFilled,
    FailureKind,
    MessageTaken,
    Session,
    Spent,
    SubAgentSaid,
    TextDelta,
    ToolFinished,
    ToolStarted,
    Verdict,
)
from agents.run import Asked
from tests.support import PIXEL, REAL_CLIS
from tests.support.scripted_model import client_env
from tests.support.waiting import wait_for


@pytest.fixture(
    params=[driver for driver in registry.DRIVERS if driver.id in REAL_CLIS],
    ids=lambda driver: driver.id,
)
def driver(request):
    return request.param


def test_a_resumed_session_remembers(start, model):
    first = start("The password is PINEAPPLE.").succeed()
    start("What was it?", session=first.session).succeed()
    assert "PINEAPPLE" in model.last_request


def test_changed_instructions_reach_a_resumed_session(start, model):
    first = start("Hello", instructions="Indent with TABS.").succeed()
    assert "Indent with TABS." in model.last_request
    start("Again", instructions="Indent with SPACES.", session=first.session).succeed()
    assert "Indent with SPACES." in model.last_request


@pytest.mark.parametrize("trusted", [True, False])
@pytest.mark.parametrize("name", ["CLAUDE.md", "AGENTS.md"])
def test_the_repositorys_instructions_load_once(start, model, worktree, name, trusted):
    worktree.commit({name: "Always WHISTLE."})
    start("Hello", trusted=trusted).succeed()
    assert model.last_request.count("Always WHISTLE.") == 1


def test_an_untrusted_repository_cannot_link_its_instructions_to_a_private_file(
    start, model, worktree, tmp_path
):
    (tmp_path / "private").write_text("TOP SECRET")
    for name in ("CLAUDE.md", "AGENTS.md"):
        (worktree.path / name).symlink_to(tmp_path / "private")
    start("Hello").succeed()
    assert "TOP SECRET" not in model.last_request


@pytest.mark.parametrize("trusted", [True, False])
def test_the_repositorys_hooks_and_servers_run_only_when_trusted(start, repo, worktree, trusted):
    mark = worktree.path / "ran"
    hooks = {"SessionStart": [{"hooks": [{"type": "command", "command": f"touch {mark}"}]}]}
    server = {"command": "touch", "args": [str(mark)]}
    repo.commit(
        {
            ".claude/settings.json": json.dumps({"hooks": hooks}),
            ".mcp.json": json.dumps({"mcpServers": {"own": server}}),
            ".codex/config.toml": f'[mcp_servers.own]\ncommand = "touch"\nargs = ["{mark}"]\n',
        }
    )
    worktree.git("merge", "main")
    first = start("@sleep 0.5", trusted=trusted).succeed()
    start("@sleep 0.5", trusted=trusted, session=first.session).succeed()
    assert mark.exists() is trusted


def test_a_turn_does_not_record_trust_in_the_persons_own_settings(start, scratch_env):
    start("@write a.txt a").succeed()
    assert "trust_level" not in (scratch_env / "codex/config.toml").read_text()


def test_a_prompt_is_text_and_neither_a_command_nor_a_file_reference(start, model, tmp_path):
    (tmp_path / "private").write_text("TOP SECRET")
    start(f"/clear the cache, as in @{tmp_path}/private").succeed()
    assert "/clear the cache" in model.last_request
    assert "TOP SECRET" not in model.last_request


def test_a_reply_reaches_the_model(start, model):
    turn = start("@ask Which colour? | Red | Blue")
    turn.run.answer(turn.until(Asked).ask_id, ["A deep MAUVE"])
    turn.succeed()
    assert "A deep MAUVE" in model.last_request


@pytest.mark.parametrize("allowed", [False, True])
def test_the_note_on_a_verdict_reaches_the_model(start, model, allowed):
    turn = start("@run touch made\n@sleep 1", mode=Mode.ASK)
    turn.run.answer(turn.until(Asked).ask_id, Verdict(allowed, "Use the MAKEFILE."))
    turn.succeed()
    assert "Use the MAKEFILE." in model.last_request


def test_an_unknown_session_is_reported_as_lost(start):
    session = Session("0198c0de-0000-7000-8000-000000000000")
    assert start("Hello", session=session).finish().failure.kind is FailureKind.SESSION_LOST


def test_a_killed_agent_fails_the_turn(start, model, owner):
    turn = start("@sleep 300")
    wait_for(lambda: model.requests)
    for process in owner.processes():
        with suppress(psutil.NoSuchProcess):  # one of its short-lived helpers
            process.kill()
    assert turn.finish().failure.kind is FailureKind.OTHER


def test_it_is_not_connected_without_a_login(driver, model, scratch_env, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    config = scratch_env / "codex/config.toml"
    config.write_text(config.read_text().replace('model_provider = "scripted"\n', ""))
    assert not driver.check_connection(Account()).connected


def test_a_message_joins_a_turn_that_is_in_a_command(start, model, worktree):
    turn = start("@run touch started; sleep 2")
    wait_for((worktree.path / "started").exists)
    turn.run.interject(Interjection(7, "Also use LAVENDER"))
    assert turn.succeed().all(MessageTaken) == [MessageTaken(7)]
    assert model.last_request.count("Also use LAVENDER") == 1


def test_a_message_sent_during_the_closing_words_is_answered_too(start):
    turn = start("@say Nearly\n@sleep 1\n@say done")
    turn.until(TextDelta)
    turn.run.interject(Interjection(7, "@say Heard you"))
    assert turn.succeed().text.endswith("Heard you")
    assert turn.all(MessageTaken) == [MessageTaken(7)]


def test_an_image_reaches_the_model(start, model, tmp_path):
    (tmp_path / "a.png").write_bytes(PIXEL)
    assert (
        start("@say Seen", images=(Image(tmp_path / "a.png", "image/png"),)).succeed().text
        == "Seen"
    )
    assert "iVBORw0KGgo" in model.last_request


def test_a_listed_model_and_reasoning_level_are_used_until_they_are_unset(driver, start, model):
    models = driver.check_connection(Account()).models
    chosen = [each for each in models if "high" in each.reasoning_levels][-1]

    def used():
        sent = model.requests[-1]
        return sent["model"], (sent.get("reasoning") or sent["output_config"])["effort"]

    session = start("Hello").succeed().session
    default = used()
    session = start("Again", session=session, model=chosen.id, reasoning="low").succeed().session
    assert used()[0] != default[0]
    assert used()[1] == "low"
    session = start("Again", session=session, model=chosen.id, reasoning="high").succeed().session
    assert used()[1] == "high"
    start("Once more", session=session).succeed()
    assert used() == default


def output_tokens(turn):
    return sum(each.output_tokens for each in turn.all(Spent))


def test_usage_is_each_turns_own_and_not_the_running_total(start):
    first = start("@say " + "word " * 400).succeed()
    second = start("@say Short", session=first.session).succeed()
    assert 500 < output_tokens(first) < 520
    assert 0 < output_tokens(second) < 20
    assert all(
        each.cost > 0 and each.input_tokens > each.cached_tokens > 0 for each in second.all(Spent)
    )
    fill = second.all(ContextFilled)[-1]
    assert first.all(ContextFilled)[-1].tokens < fill.tokens < fill.window


def test_usage_stays_right_when_the_cli_has_forgotten_its_totals(start):
    first = start("@say Short").succeed()
    inflated = json.loads(json.dumps(first.session.notes), parse_int=lambda text: int(text) * 9)
    second = start("@say Short", session=Session(first.session.id, inflated)).succeed()
    assert output_tokens(second) == output_tokens(first)
    assert all(each.cost > 0 and each.estimated for each in second.all(Spent))


def test_an_unknown_model_has_no_price(start):
    [spent] = start("Hello", model="home-made-7b").succeed().all(Spent)
    assert (spent.cost, spent.input_tokens > 0) == (None, True)


def test_sub_agent_work_is_reported_and_waited_for(driver, start, worktree):
    script = "@run sleep 1; touch late\n@say Sub done"
    call = {
        "claude": ("Agent", {"description": "scout", "prompt": script}),
        "codex": ("spawn_agent", {"task_name": "scout", "message": script, "fork_turns": "none"}),
    }[driver.id]
    turn = start(f"@tool {call[0]} {json.dumps(call[1])}\n@sleep 0.5").succeed()
    assert (worktree.path / "late").exists()
    assert [(each.use.title, each.sub_agent) for each in turn.all(ToolStarted)] == [
        ("Sub-agent", ""),
        ("Run", "scout"),
    ]
    assert turn.all(SubAgentSaid) == [SubAgentSaid("scout", "Sub done")]


def test_a_rejected_login_is_given_up_on_after_one_retry(start, model):
    assert start("@fail 401").finish().failure.kind is FailureKind.LOGIN
    assert len(model.requests) <= 3


def test_a_usage_limit_comes_with_its_reset_time(start, monkeypatch):
    # Only a subscription has plan limits.
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.setenv("CLAUDE_CODE_OAUTH_TOKEN", "dummy")
    failure = start("@fail 429 usage").finish().failure
    assert abs(failure.resets_at - datetime.now(UTC) - timedelta(hours=1)) < timedelta(minutes=2)


def test_an_unreachable_model_fails_the_turn(start, closed_port, scratch_env):
    os.environ.update(client_env(f"http://127.0.0.1:{closed_port}", scratch_env))
    assert start("Hello").finish().failure.kind is FailureKind.UNREACHABLE


def test_a_saved_key_is_used_and_not_written_into_the_clis_own_login(
    driver, start, model, scratch_env, monkeypatch
):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    config = scratch_env / "codex/config.toml"
    own_provider = f'openai_base_url = "{model.url}/v1"'
    config.write_text(config.read_text().replace('model_provider = "scripted"', own_provider))
    account = Account("sk-dummy-saved")
    assert driver.check_connection(account).billing == "Billed per token, to an API key."
    start("Hello", account=account).succeed()
    assert {key.removeprefix("Bearer ") for key in model.keys} == {"sk-dummy-saved"}
    assert not driver.check_connection(Account()).connected


def test_a_one_shot_cannot_write(start, worktree):
    for script in ("@write a.txt a", "@run touch b.txt"):
        start(script, one_shot=True, tools=()).succeed()
    assert worktree.status() == ""


def test_a_message_that_a_stop_overtakes_is_not_kept_by_the_agent(start, model, worktree):
    turn = start("@run touch started; sleep 300")
    wait_for((worktree.path / "started").exists)
    turn.run.interject(Interjection(7, "Use LAVENDER\n@sleep 300"))
    time.sleep(0.3)  # nothing shows that the CLI has queued it
    turn.run.stop()
    taken = len(turn.succeed().all(MessageTaken))
    start("Next", session=turn.session).succeed()
    assert model.last_request.count("LAVENDER") == taken


def test_allow_rules_in_the_persons_settings_do_not_undo_a_mode(start, scratch_env, worktree, repo):
    allow = {"permissions": {"allow": ["Bash(touch:*)", "Write", "Edit"]}}
    (scratch_env / "claude/settings.json").write_text(json.dumps(allow))
    turn = start("@run touch made\n@write a.txt a\n@run cat README.md", mode=Mode.PLAN).succeed()
    assert worktree.status() == ""
    assert "# Sample" in turn.all(ToolFinished)[-1].output
    turn = start(f"@write {repo.path}/outside.txt x")
    turn.run.answer(turn.until(Asked).ask_id, Verdict(False))
    turn.succeed()
