"""Forks, sessions brought in from a terminal, and sessions taken out to one."""

import subprocess

import pytest

from tests.support import REAL_CLIS, terminal_cli
from tests.support.api import COMMIT_ALL, HOLD, TaskHandle, tool
from tests.support.chains import ChainHandle, writes
from tests.support.waiting import wait_for

SUGGEST = tool("suggest_task", title="An idea")


@pytest.fixture(params=REAL_CLIS)
def agent(request, model):
    return request.param


def fork(task, turn=None, **body):
    if turn:
        body["turnId"] = task.get("turns")["turns"][turn - 1]["id"]
    response = task.api.request("POST", f"{task.path}/fork", body)
    assert response.status_code == 201, response.text
    return TaskHandle(task.api, response.json()["id"])


def test_a_fork_has_that_turns_files_and_conversation_and_works_apart(project, agent, model):
    task = project.run("PINEAPPLE\n@write a.txt one", agent=agent)
    task.send("MANGO\n@run echo two > a.txt; touch b.txt").settled()
    copy = fork(task, 1)
    assert (copy["running"], copy.changed, copy.worktree.read("a.txt")) == (
        False,
        {"a.txt": "added"},
        "one\n",
    )
    assert copy.texts("user") == task.texts("user")[:1]

    copy.send(f"@run pwd > where.txt\n{SUGGEST}").settled()
    assert ("PINEAPPLE" in model.last_request, "MANGO" in model.last_request) == (True, False)
    assert copy.worktree.read("where.txt").strip() == copy["worktree"]
    assert (copy.texts("divider"), len(copy.messages("suggestion"))) == ([], 1)
    costs = [each["usage"]["inputTokens"] for each in copy.get("turns")["turns"]]
    assert costs[0] == 0 < costs[1]

    task.send("Go on").settled()
    assert ("MANGO" in model.last_request, "where.txt" in model.last_request) == (True, False)
    assert list(task.changed) == ["a.txt", "b.txt"]


def test_with_another_agent_a_fork_starts_from_a_summary(project, model):
    task = project.run("PINEAPPLE\n@write a.txt one", agent="claude")
    model.answer = "THE SUMMARY"
    copy = fork(task, agent="codex").send("Go on").settled()
    assert (copy["agent"], copy.outcomes) == ("codex", ["ok", "ok"])
    assert ("THE SUMMARY" in model.last_request, "input" in model.requests[-1]) == (True, True)


def test_a_fork_keeps_commits_and_attachments_but_not_setups_output(project, repo):
    project.edit(setupCommand="echo $$ > made")
    task = project.create(f"@write a.txt one\n{COMMIT_ALL}\n@write b.txt two\n@run rm README.md")
    attachment = task.attach("notes.txt", b"Notes")
    copy = fork(task.send(attachments=[attachment]).settled())
    expected = {"README.md": "deleted", "a.txt": "added", "b.txt": "added"}
    assert (copy.changed, copy.worktree.git("log", "-1", "--format=%s")) == (expected, "All")
    task.delete()
    [kept] = copy.messages("user")[-1]["attachments"]
    assert copy.api.request("GET", f"{copy.path}/attachments/{kept['id']}").content == b"Notes"
    copy.send("Go on").settled().merge_as_shown()
    assert sorted(each.name for each in repo.path.glob("[!.]*")) == ["a.txt", "b.txt"]


def test_a_fork_of_landed_work_has_only_what_is_new(project):
    task = project.edit(mergeStyle="squash").run("@write a.txt one").merge_as_shown()
    assert list(fork(task.send("@write b.txt two").settled()).changed) == ["b.txt"]


def test_a_running_task_forks_from_its_last_turn_and_a_step_stands_alone(project):
    unstarted = project.create()
    assert (unstarted.refusal("fork")["code"], len(project.tasks())) == ("no_checkpoint", 1)
    task = project.run("@write a.txt one").send(HOLD).wrote("started")
    assert list(fork(task).changed) == ["a.txt"]
    chain = ChainHandle(project, *map(writes, "ab")).settled()
    assert list(fork(chain[2]).changed) == ["a", "b"]


def test_a_terminal_session_comes_in_as_a_copy(project, api, repo, agent, model, scratch_env):
    terminal_cli.converse(agent, repo.path, "PINEAPPLE\n@run echo seen\n@say Noted")
    repo.git("switch", "-c", "mine")
    repo.commit({"committed": "x"})
    repo.write({"README.md": "Edited", "new é": "x"})
    [saved] = api.call("GET", f"{project.path}/sessions")["sessions"]
    assert (saved["agent"], saved["title"][:9]) == (agent, "PINEAPPLE")
    file = next(scratch_env.rglob(f"*{saved['id']}.jsonl"))
    before = file.read_bytes(), repo.git("status", "--porcelain")

    body = {"agent": agent, "importSession": saved["id"], "copyChanges": True}
    task = TaskHandle(api, api.call("POST", f"{project.path}/tasks", body)["id"])
    assert (task.texts("tool"), task.texts("assistant")) == (["Run echo seen"], ["Noted"])
    assert set(task.changed) == {"README.md", "committed", "new é"}
    task.send(f"@run pwd > where.txt\n{SUGGEST}").settled()
    assert "PINEAPPLE" in model.last_request
    assert task.worktree.read("where.txt").strip() == task["worktree"]
    assert len(task.messages("suggestion")) == 1
    assert (file.read_bytes(), repo.git("status", "--porcelain")) == before
    assert api.call("GET", f"{project.path}/sessions")["sessions"] == [saved]


def test_a_failed_import_leaves_no_task(project, api, repo, model):
    terminal_cli.converse("claude", repo.path, "Hello")
    [saved] = api.call("GET", f"{project.path}/sessions")["sessions"]
    (repo.path / ".git/MERGE_HEAD").write_text(repo.git("rev-parse", "HEAD"))
    for session, status in (("../nope", 404), (saved["id"], 409)):
        body = {"agent": "claude", "importSession": session, "copyChanges": True}
        api.refusal("POST", f"{project.path}/tasks", body, status)
    assert (project.tasks(), api.call("GET", "/api/trash")["tasks"]) == ([], [])


def test_a_session_goes_out_to_a_terminal_and_has_one_writer(project, agent, model):
    task = project.run("PINEAPPLE", agent=agent)
    command = terminal_cli.unattended(agent, task["resumeCommand"], "MANGO\n@sleep 4\n@say Outside")
    options = {"shell": True, "stdin": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **options) as terminal:
        wait_for(lambda: "MANGO" in model.last_request, "the terminal's request")
        assert "PINEAPPLE" in model.last_request
        assert "terminal" in task.refusal("clear")["message"]
        task.send(HOLD)
        errors = terminal.communicate(timeout=60)[1]
    assert terminal.returncode == 0, errors

    task.wrote("started")
    assert task.texts("assistant") == ["Done.", "Outside"]
    assert sum("MANGO" in text for text in task.texts("user")) == 1
    assert "Outside" in model.last_request
    refused = subprocess.run(command, **options)
    assert (refused.returncode, task["resumeCommand"]) == (1, None)
    assert "agent is working" in refused.stderr
    task.release().settled()


def test_a_task_whose_agent_never_had_its_prompt_is_not_forked(project):
    task = project.edit(setupCommand="exit 1").run()
    assert task.refusal("fork")["code"] == "no_checkpoint"
