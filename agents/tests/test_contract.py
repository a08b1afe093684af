"""What every driver must do. The real ones run their bundled CLI against the scripted model."""

import json

import pytest

from agents import tools
from agents.contract import Mode, ToolSpec
from agents.events import (
    FailureKind,
    PlanProposed,
    TextDelta,
    TextFinished,
    Todo,
    TodosChanged,
    ToolFinished,
    ToolStarted,
    Verdict,
)
from agents.run import Asked
from agents.tool_use import ToolKind
from tests.support.waiting import wait_for


def test_text_streams_before_its_block_ends(start):
    turn = start("@say First words\n@sleep 60\n@say never")
    assert turn.until(TextDelta).text == "First"
    assert turn.all(TextFinished) == []
    turn.run.stop()
    turn.succeed()


def test_deltas_add_up_to_the_finished_text(start):
    turn = start("@say Héllo **wörld** 日本語 🙂\\n\\nSecond paragraph").succeed()
    assert turn.text == "Héllo **wörld** 日本語 🙂\n\nSecond paragraph"
    assert "".join(delta.text for delta in turn.all(TextDelta)) == turn.text


def test_thinking_is_told_from_speech(start):
    turn = start("@think Weighing it up\n@say Decided").succeed()
    assert turn.all(TextFinished) == [
        TextFinished("Weighing it up", thinking=True),
        TextFinished("Decided"),
    ]


def test_a_command_runs_in_the_directory_and_reports_its_output(start, worktree):
    turn = start("@run pwd && echo 'two words'").succeed()
    [started], [finished] = turn.all(ToolStarted), turn.all(ToolFinished)
    assert (started.use.kind, started.use.title) == (ToolKind.COMMAND, "Run")
    assert started.use.peek == "pwd && echo 'two words'"
    assert finished.call_id == started.call_id
    assert finished.output.strip().endswith(f"{worktree.path}\ntwo words")
    assert not finished.failed


def test_a_failing_command_is_marked_and_the_turn_goes_on(start):
    turn = start("@run echo oops; exit 3\n@say Carried on").succeed()
    [finished] = turn.all(ToolFinished)
    assert finished.failed
    assert "Exit code 3" in finished.output
    assert "oops" in finished.output
    assert turn.text == "Carried on"


def test_an_edit_reports_its_path_and_diff(start, worktree):
    turn = start("@write docs/new.txt one\\ntwo").succeed()
    [started] = turn.all(ToolStarted)
    assert worktree.read("docs/new.txt") == "one\ntwo\n"
    assert (started.use.kind, started.use.title) == (ToolKind.EDIT, "Write")
    assert started.use.peek == "docs/new.txt"
    assert started.use.diff == "@@ -0,0 +1,2 @@\n+one\n+two\n"


def test_the_next_turn_keeps_the_session(start):
    first = start("@say one").succeed()
    second = start("@say two", session=first.session).succeed()
    assert second.text == "two"
    assert second.session.id == first.session.id


def test_stop_ends_a_command_and_the_session_carries_on(start, worktree, owner):
    turn = start("@run touch started; sleep 300")
    wait_for((worktree.path / "started").exists)
    turn.run.stop()
    turn.succeed()
    wait_for(lambda: not owner.processes(), "the agent's processes to end", timeout=10)
    assert start("@say back", session=turn.session).succeed().text == "back"


def test_stop_during_launch_leaves_no_process(start, owner):
    turn = start("@sleep 300")
    turn.run.stop()
    turn.succeed()
    assert not owner.processes()


def test_commands_get_the_requested_environment(start, owner):
    turn = start("@run echo $EXTRA", environment={**owner.environment, "EXTRA": "given"}).succeed()
    assert turn.all(ToolFinished)[0].output.strip().endswith("given")


@pytest.mark.parametrize("allowed", [True, False])
def test_ask_mode_waits_for_a_verdict_on_a_command(start, worktree, allowed):
    turn = start("@run touch made", mode=Mode.ASK)
    asked = turn.until(Asked)
    assert asked.about.use.detail == "touch made"
    assert not (worktree.path / "made").exists()
    assert turn.run.answer(asked.ask_id, Verdict(allowed))
    turn.succeed()
    assert (worktree.path / "made").exists() is allowed


def test_ask_mode_shows_the_patch(start, worktree):
    turn = start("@write a.txt hello", mode=Mode.ASK)
    asked = turn.until(Asked)
    assert (asked.about.use.peek, asked.about.use.diff) == ("a.txt", "@@ -0,0 +1,1 @@\n+hello\n")
    turn.run.answer(asked.ask_id, Verdict(True))
    turn.succeed()
    assert worktree.read("a.txt") == "hello\n"


@pytest.mark.parametrize("through_link", [False, True])
def test_auto_mode_asks_before_editing_outside_the_directory(
    start, driver, repo, worktree, through_link
):
    (worktree.path / "link").symlink_to(repo.path)
    options = {"sandbox": None} if driver.id == "acp" else {}  # in a sandbox it is just refused
    turn = start(f"@write {'link' if through_link else repo.path}/outside.txt x", **options)
    if not (driver.id == "codex" and through_link):  # that one leaves the refusal to the sandbox
        asked = turn.until(Asked)
        assert "outside" in asked.about.reason
        assert asked.about.use.peek == str(repo.path / "outside.txt")
        turn.run.answer(asked.ask_id, Verdict(False))
    turn.succeed()
    assert not (repo.path / "outside.txt").exists()


def test_stop_works_while_the_agent_waits_for_the_person(start, worktree):
    turn = start("@run touch made", mode=Mode.ASK)
    turn.until(Asked)
    turn.run.stop()
    turn.succeed()
    assert not (worktree.path / "made").exists()


def test_plan_mode_changes_nothing_and_ends_in_a_plan(start, worktree):
    turn = start("@write a.txt a\n@run touch b.txt\n@plan 1. Add a.txt", mode=Mode.PLAN).succeed()
    assert worktree.status() == ""
    [plan] = turn.all(PlanProposed)
    assert (plan.text or turn.text).strip().startswith("1. Add a.txt")


def test_a_question_waits_for_its_reply(start):
    turn = start("@ask Which colour? | Red | Blue\n@say Thanks")
    asked = turn.until(Asked)
    [question] = asked.about
    assert question.text == "Which colour?"
    assert [option.label for option in question.options] == ["Red", "Blue"]
    turn.run.answer(asked.ask_id, ["Blue"])
    assert turn.succeed().text == "Thanks"


@pytest.mark.parametrize(
    ("directive", "kind"),
    [
        ("401", FailureKind.LOGIN),
        ("429 usage", FailureKind.USAGE_LIMIT),
        ("400 context", FailureKind.CONTEXT_FULL),
        ("400 invalid", FailureKind.OTHER),
    ],
)
def test_failures_are_told_apart(start, directive, kind):
    failure = start(f"@fail {directive}").finish().failure
    assert failure.kind is kind
    assert failure.message


def test_a_to_do_list_is_reported_whole(start):
    turn = start("@todo [x] Read | [>] Write | Test").succeed()
    todos = (Todo("Read", "completed"), Todo("Write", "in_progress"), Todo("Test", "pending"))
    assert turn.all(TodosChanged) == [TodosChanged(todos)]


def test_our_ask_user_tool_asks_the_person(start):
    questions = [
        {"question": "Which?", "options": ["A", "B"], "multiple": True},
        {"question": "Why?"},
    ]
    turn = start(f"@tool ask_user {json.dumps({'questions': questions})}\n@say Thanks")
    asked = turn.until(Asked)
    assert [(each.text, len(each.options), each.multiple) for each in asked.about] == [
        ("Which?", 2, True),
        ("Why?", 0, False),
    ]
    turn.run.answer(asked.ask_id, ["A, B", "Because"])
    assert turn.succeed().text == "Thanks"
    assert turn.all(ToolStarted) == []


@pytest.mark.parametrize("mode", [Mode.ASK, Mode.PLAN])
def test_a_registered_tool_runs_once_unasked_on_a_resumed_session(start, monkeypatch, mode):
    calls = []

    async def note(call):
        calls.append(call.arguments)
        return "Noted it."

    schema = {"type": "object", "properties": {"text": {"type": "string"}}}
    monkeypatch.setattr(
        tools, "REGISTRY", [tools.Tool(ToolSpec("take_note", "Notes.", schema), note)]
    )
    first = start("Hello").succeed()
    turn = start('@tool take_note {"text": "é"}', session=first.session, mode=mode).succeed()
    assert calls == [{"text": "é"}]
    assert "take_note" in turn.all(ToolStarted)[0].use.title
    assert turn.all(ToolFinished)[0].output == "Noted it."


def test_it_reports_that_it_is_connected(driver, model, account):
    connection = driver.check_connection(account)
    assert connection.connected
    assert connection.billing
    assert model.requests == []


def test_it_describes_every_mode(driver):
    assert [support.mode for support in driver.capabilities.modes] == list(Mode)
