"""The part of the contract that is about what reaches the model, so not for the demo driver."""

import json

import pytest

from agents import registry
from agents.contract import Mode
from agents.events import FailureKind, Session, Verdict
from agents.run import Asked
from tests.support.waiting import wait_for


@pytest.fixture(
    params=[driver for driver in registry.DRIVERS if not driver.capabilities.scripted],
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
def test_the_repositorys_hooks_and_servers_run_only_when_trusted(
    start, repo, worktree, tmp_path, trusted
):
    mark = tmp_path / "ran"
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


def test_the_reason_for_a_denial_reaches_the_model(start, model):
    turn = start("@run touch made\n@sleep 1", mode=Mode.ASK)
    turn.run.answer(turn.until(Asked).ask_id, Verdict(False, "Use the MAKEFILE."))
    turn.succeed()
    assert "Use the MAKEFILE." in model.last_request


def test_an_unknown_session_is_reported_as_lost(start):
    session = Session("0198c0de-0000-7000-8000-000000000000")
    assert start("Hello", session=session).finish().failure.kind is FailureKind.SESSION_LOST


def test_a_killed_agent_fails_the_turn(start, model, owner):
    turn = start("@sleep 300")
    wait_for(lambda: model.requests)
    for process in owner.processes():
        process.kill()
    assert turn.finish().failure.kind is FailureKind.OTHER


def test_it_is_not_connected_without_a_login(driver, model, scratch_env, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    config = scratch_env / "codex/config.toml"
    config.write_text(config.read_text().replace('model_provider = "scripted"\n', ""))
    assert not driver.check_connection().connected
