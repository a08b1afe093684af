"""Several attempts at one prompt are one row and one decision."""

import pytest

from landing import coming_conflicts
from tests.support.api import TaskHandle
from tests.support.waiting import wait_for

OWN_TEXT = "@run pwd > answer.txt"


def attempts(project, prompt=OWN_TEXT, agents=("demo",) * 3, **options):
    first = project.create(prompt, attempts=[{"agent": each} for each in agents], **options)
    return [TaskHandle(project.api, pk) for pk in first["attemptIds"]]


def test_each_real_agent_gets_the_prompt_and_its_files(project, model):
    first, second = attempts(project, agents=("claude", "codex"))
    first.send("And this\n@write more.txt x", attachments=[first.attach("notes.txt", b"Notes")])
    first.needing("attempts")
    for task in (first, second):
        assert (task.outcomes, len(task.messages("user")[-1]["attachments"])) == (["ok"], 1)
        assert "more.txt" in task.changed
    assert {"messages" in each for each in model.requests} == {True, False}


def test_they_start_from_one_commit_though_the_base_moves(project, repo, settings):
    settings.MAX_TURNS = 1
    first, *others = attempts(project, "@run touch started; until [ -e go ]; do sleep 0.05; done")
    start = repo.git("rev-parse", "HEAD")
    first.send().wrote("started")
    repo.commit({"go": ""})
    for task in (first, *others):
        assert task.release().settled().worktree.git("rev-parse", "HEAD") == start


def test_they_are_one_row_and_one_is_kept(project, api, repo, browser_client):
    first, kept, third = attempts(project)
    first.send().needing("attempts")
    assert [each["kind"] for each in api.call("GET", "/api/attention")["items"]] == ["attempts"]
    for page in (f"/projects/{project.id}", f"/projects/{project.id}/board", "/work"):
        text = browser_client.get(page).text
        assert (f"/tasks/{first.id}/attempts" in text, f"/tasks/{kept.id}" in text) == (True, False)
    outsider = project.run("@write answer.txt mine")
    coming_conflicts.sweep()
    found = wait_for(lambda: first.get("conflicts")["conflicts"])
    assert [each["taskId"] for each in found] == [outsider.id]

    kept.post("keep-attempt").needing("ready").merge_as_shown()
    assert {each["id"] for each in api.call("GET", "/api/trash")["tasks"]} == {first.id, third.id}
    assert repo.read("answer.txt").strip() == kept["worktree"]
    assert (first.post("restore")["attemptIds"], kept["attemptIds"]) == ([], [])
    assert kept.refusal("keep-attempt")["code"] == "no_other_attempts"


def test_what_waited_for_the_attempts_waits_for_the_one_kept(project, api):
    first, kept, _ = attempts(project)
    later = project.create(dependsOn=[first.id], autoStart=True)
    kept.post("keep-attempt")
    assert (later["dependsOn"], later["autoStart"]) == ([kept.id], True)


@pytest.mark.parametrize("leave", [TaskHandle.delete, TaskHandle.merge_as_shown])
def test_the_others_stay_in_sight_when_the_first_leaves(project, leave):
    first, second, third = attempts(project)
    leave(first.send().needing("attempts"))
    assert second.needing("attempts")["attemptIds"] == [second.id, third.id]


@pytest.mark.parametrize(
    "listed",
    [[{"agent": "demo"}] * 5, [{"agent": "demo"}, {"agent": "demo", "model": "x"}], [{}], ["demo"]],
)
def test_bad_attempts_make_no_task(project, api, listed):
    api.refusal("POST", f"{project.path}/tasks", {"title": "A", "attempts": listed}, 400)
    assert project.tasks() == []
