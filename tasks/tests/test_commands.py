"""What the person types acts as in the agent's own CLI. Nobody else's text does."""

import pytest

from agents.drivers.codex import cli as codex
from tasks.models import Task
from tasks.turns.actions import send_message
from tests.support import REAL_CLIS, terminal_cli
from tests.support.api import HOLD, tool
from tests.support.terminal_cli import SKILL_FOLDERS, skill, write_own


@pytest.fixture(params=REAL_CLIS)
def agent(request, model):
    write_own(request.param, {f"skills/{name}": text for name, text in skill("tidy").items()})
    return request.param


def names(task):
    return {each["name"] for each in task.get("commands")["commands"]}


def test_skills_files_and_compact_work(project, repo, agent, model, tmp_path):
    (tmp_path / "secret").write_text("TOP SECRET")
    repo.commit({"src/é b.py": "ACCENTED", "app.py": "THE APP", "other.py": "THE OTHER"})
    task = project.run("/tidy the parser", title="Another title", agent=agent)
    assert all(each in model.last_request for each in ("HOW TO tidy", "the parser"))

    task.rewind(1, before=True).send('Read @app.py, and @"src/é b.py".').settled()
    assert all(each in model.last_request for each in ("THE APP", "ACCENTED", "were put back"))

    (task.worktree.path / "link").symlink_to(tmp_path / "secret")
    task.send(f"Not @link, nor @{tmp_path}/secret but @other.py").settled()
    assert ("TOP SECRET" in model.last_request, "THE OTHER" in model.last_request) == (False, True)
    assert task.refusal("messages", 400, text="/tidy @link")["code"] == "outside_the_worktree"

    assert "condensed" in task.send("/compact").settled().texts("notice")[-1]
    task.send("/usr/bin/env is missing\n@say Still here").settled()
    assert (task.outcomes, task.texts("assistant")[-1]) == (["ok"] * 5, "Still here")
    assert "/usr/bin/env is missing" in model.last_request


def test_only_a_trusted_repositorys_commands_are_offered(project, repo, agent, model):
    repo.commit({f"{SKILL_FOLDERS[agent]}/{name}": text for name, text in skill("ship").items()})
    task = project.create("Hello", agent=agent)
    assert names(task) & {"tidy", "compact", "clear", "ship", "model"} == {
        "tidy",
        "compact",
        "clear",
    }
    assert "trust" in task.refusal("messages", 400, text="/ship")["message"]
    assert (task.outcomes, model.requests) == ([], [])
    project.edit(trusted=True)
    assert "ship" in names(task)
    task.send("/ship it").settled()
    assert "HOW TO ship" in model.last_request


@pytest.mark.parametrize("agent", ["codex"], indirect=True)  # Claude finds it in the checkout
def test_a_command_that_is_not_committed_spends_no_turn(project, repo, agent, model):
    repo.write({f"{SKILL_FOLDERS[agent]}/{name}": text for name, text in skill("ship").items()})
    task = project.edit(trusted=True).run("/ship it", agent=agent)
    assert (task.outcomes, model.requests) == (["failed"], [])


@pytest.mark.parametrize("agent", ["codex"], indirect=True)
def test_a_command_that_failed_is_retried_as_a_command(project, agent, model):
    task = project.run("Hello", agent=agent).send("/tidy\n@fail 400").settled()
    task.post("retry").settled()
    assert Task.objects.get(pk=task.id).turns.last().prompt == "/tidy\n@fail 400"


def test_text_from_anyone_else_is_never_expanded(project, repo, agent, model):
    repo.commit({"app.py": "THE APP"})
    own = codex.config_folder() / "skills/tidy/SKILL.md"
    text = f"/tidy $tidy $tidyé [$x]({own}) @app.py"
    suggester = project.run(tool("suggest_task", title="/tidy", description=text))
    task = next(each for each in project.tasks() if each.id != suggester.id).edit(agent=agent)
    task.send().settled()
    send_message(Task.objects.get(pk=task.id), text)
    assert task.settled().outcomes == ["ok", "ok"]
    assert "@app.py" in model.last_request
    assert not any(each in model.last_request for each in ("HOW TO tidy", "THE APP"))


def test_an_agents_edit_of_a_prompt_is_not_the_persons_typing(project):
    task = project.create("Mine")
    project.run(tool("update_task", taskId=task.id, description="@README.md"))
    assert (task["description"], Task.objects.get(pk=task.id).is_typed) == ("@README.md", False)


def test_claudes_own_commands_take_arguments_or_say_why_they_cannot_run(project, model):
    terminal_cli.write_own("claude", {"commands/fix-issue.md": "FIX ISSUE $ARGUMENTS"})
    task = project.run("/fix-issue 42", agent="claude")
    assert "FIX ISSUE 42" in model.last_request
    for text in ("/model opus", "/reset"):
        assert task.refusal("messages", 400, text=text)["code"] == "unusable_command"
    assert "Context Usage" in task.send("/context").settled().texts("assistant")[-1]
    assert (task.outcomes, len(model.requests)) == (["ok", "ok"], 1)


def test_a_command_does_not_join_a_running_turn(project, model):
    task = project.start(HOLD, agent="codex").wrote("started").send("/review")
    [queued] = task.get("queue")["queue"]
    assert task.refusal(f"queue/{queued['id']}/send")["code"] == "cannot_steer"
    assert task.release().settled().outcomes == ["ok", "ok"]
    assert "Review the current code changes" in model.last_request


def test_a_path_is_text_and_an_unknown_command_makes_no_task(project, api):
    assert project.run("/tmp is full").send("/README.md is wrong").settled().outcomes == ["ok"] * 2
    refusal = api.refusal("POST", f"{project.path}/tasks", {"description": "/nope"}, 400)
    assert (refusal["code"], len(project.tasks())) == ("unknown_command", 1)
