"""What only the ACP driver has. The contract suite covers the rest."""

import json
from decimal import Decimal

import pytest

from agents import inquiries, registry
from agents.contract import Account, Image, Workplace
from agents.drivers.acp import client
from agents.events import FailureKind, Session, Spent
from tests.support import PIXEL


@pytest.fixture
def driver():
    return registry.get("acp")


@pytest.fixture
def prompts(scratch_env):
    return lambda: [
        json.loads(line) for line in (scratch_env / ".cache/acp/prompts").read_text().splitlines()
    ]


def test_instructions_are_sent_at_first_and_when_they_change(start, prompts):
    session = None
    for instructions in ("Use TABS", "Use TABS", "Use SPACES"):
        session = start("Hello", instructions=instructions, session=session).succeed().session
    assert [each["text"].count("Use ") for each in prompts()] == [1, 0, 1]


def test_models_images_and_the_running_cost_carry_over(driver, account, start, prompts, tmp_path):
    (tmp_path / "a.png").write_bytes(PIXEL)
    assert [model.id for model in driver.check_connection(account).models] == ["small", "large"]
    first = start(
        "Hello", model="large", reasoning="high", images=(Image(tmp_path / "a.png", "image/png"),)
    ).succeed()
    second = start("Again", session=first.session).succeed()
    sent = prompts()[0]
    assert (sent["model"], sent["level"], sent["text"]) == ("large", "high", "[image]\nHello")
    assert (first.all(Spent)[0].input_tokens, first.all(Spent)[0].cached_tokens) == (100, 60)
    assert [each.cost for turn in (first, second) for each in turn.all(Spent)] == [
        Decimal("0.25")
    ] * 2


def test_a_command_goes_alone_and_only_if_it_was_typed(driver, account, start, prompts, worktree):
    assert [
        each.name for each in driver.list_commands(Workplace(worktree.path, account=account))
    ] == ["tidy"]
    first = start("A note", typed="/tidy up", instructions="Use TABS").succeed()
    second = start("/tidy", typed="@README.md", session=first.session).succeed()
    start("/tidy", session=second.session).succeed()
    before, *rest = [each["text"] for each in prompts()]
    assert "A note\n\nDo nothing yet" in before
    assert rest == [
        "/tidy up",
        "Message:\n/tidy\n\n@README.md[resource_link]\n",
        "Message:\n/tidy",
    ]


def test_its_sessions_are_listed_copied_and_read(driver, account, start, worktree):
    original, place = start("Hello").succeed().session, Workplace(worktree.path, account=account)
    assert [(each.id, each.title) for each in driver.list_sessions(place)] == [
        (original.id, "Hello")
    ]
    history = inquiries.copy_and_read(driver, place, original.id)
    assert [each.text for each in history.entries] == ["Replayed history"]
    assert start("Again", session=history.session).succeed().session.id != original.id


def test_an_agent_with_no_once_option_is_answered(start, worktree, monkeypatch):
    monkeypatch.setenv("ACP_OPTIONS", "allow_always reject_always")
    start("@write a.txt one").succeed()
    assert worktree.read("a.txt") == "one\n"


def test_another_version_of_the_protocol_is_refused(start, monkeypatch):
    monkeypatch.setenv("ACP_VERSION", "2")
    assert "speaks ACP 2" in start("Hello").finish().failure.message


def test_an_unknown_session_is_reported_as_lost(start):
    assert (
        start("Hello", session=Session("nothing")).finish().failure.kind is FailureKind.SESSION_LOST
    )


def test_it_does_not_run_where_it_would_load_untrusted_settings(start, worktree):
    worktree.commit({"opencode.json": "{}"})
    assert "(opencode.json)" in start("Hello").finish().failure.message
    start("Hello", trusted=True).succeed()


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("no-such-agent --acp", "no-such-agent"),
        ("sh -c 'echo bad flag >&2'", "bad flag"),
        ("'unclosed", "cannot be read"),
    ],
)
def test_a_bad_command_is_named(driver, command, words):
    connection = driver.check_connection(Account(settings={"command": command}))
    assert (connection.connected, words in connection.billing) == (False, True)


@pytest.mark.parametrize(
    ("title", "is_ours"),
    [
        ("mcp__orchestrator__ask_user", True),
        ("orchestrator_list_tasks", True),
        ("Tool: orchestrator/list_tasks", True),
        ("ask_user (orchestrator MCP Server)", True),
        ("mcp__tracker__list_tasks: project orchestrator", False),
        ("mcp__my_orchestrator__list_tasks", False),
        ("orchestrator_list_tasks_and_delete", False),
    ],
)
def test_only_our_own_tools_are_allowed_unasked(title, is_ours):
    assert client._is_ours({"firstTitle": title}) is is_ours
