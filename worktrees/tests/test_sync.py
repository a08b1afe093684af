import pytest

from tasks.models import Turn

NAMES = ["-x.txt", "tab\there", "日本語/a b.md"]


def counts(task):
    diff = task.get("diff")
    return diff["ahead"], diff["behind"]


@pytest.mark.parametrize("style", ["merge", "squash"])
@pytest.mark.parametrize("syncs", [False, True])
def test_a_task_lands_again_and_again_and_landed_work_never_reappears(project, repo, style, syncs):
    task = project.edit(mergeStyle=style).run("@write a.txt one\\ntwo\n@write b.txt b")
    task.worktree.commit({"b.txt": "b\n"})  # or within one second, its squash is the same commit
    task.post("merge", message="First")
    assert (task.changed, counts(task)) == ({}, (0, 0))
    repo.commit({"b.txt": "changed by the person\n"})
    if syncs:
        task.post("sync")
    assert task.send("@write a.txt uno\\ntwo").settled().changed == {"a.txt": "modified"}
    task.post("merge", message="Second")
    assert (repo.read("a.txt"), repo.read("b.txt"), task.changed) == (
        "uno\ntwo\n",
        "changed by the person\n",
        {},
    )
    assert [
        (each["additions"], each["deletions"]) for each in task.get("landings")["landings"]
    ] == [(3, 0), (1, 1)]
    if style == "squash":
        assert repo.git("log", "--format=%s").splitlines() == [
            "Second",
            "Change files",
            "First",
            "First commit",
        ]


def test_a_squash_that_the_person_takes_off_the_base_is_unlanded_again(project, repo):
    task = project.edit(mergeStyle="squash").run("@write a.txt a")
    task.worktree.commit({"a.txt": "a\n"})
    task.post("merge")
    repo.git("reset", "--hard", "HEAD~")
    assert task.changed == {"a.txt": "added"}


def test_sync_brings_the_base_in_keeps_uncommitted_work_and_tells_the_agent(project, repo):
    task = project.run("@write a.txt a")
    repo.commit({"theirs.txt": "x"})
    assert counts(task) == (0, 1)
    task.post("sync")
    assert (counts(task), task.changed, task.worktree.read("theirs.txt")) == (
        (1, 0),
        {"a.txt": "added"},
        "x",
    )
    task.send("Go on").settled()
    assert "Synced with main." in Turn.objects.last().prompt


def test_sync_does_not_overwrite_an_ignored_file(project, repo):
    task = project.run("@write .gitignore *.db\n@write app.db precious")
    repo.commit({"app.db": "theirs"})
    assert task.refusal("sync")["code"] == "files_in_the_way"
    assert task.worktree.read("app.db") == "precious\n"


@pytest.fixture
def conflicted(project, repo, api):
    task = project.run()
    task.worktree.write(dict.fromkeys(NAMES, "ours\n"))
    repo.commit(dict.fromkeys([*NAMES, "unrelated.txt"], "theirs\n"))
    assert task.refusal("merge")["message"].count(", ".join(NAMES)) == 1
    assert api.call("POST", f"{task.path}/sync")["conflicts"] == NAMES
    return task


def test_a_conflict_waits_in_the_tasks_worktree_and_cannot_land_by_any_route(conflicted, repo):
    assert (repo.status(), list(conflicted.changed), conflicted.get("diff")["conflicts"]) == (
        "",
        NAMES,
        NAMES,
    )
    for route in ("sync", "merge"):
        assert conflicted.refusal(route)["code"] == "conflict_markers"
    conflicted.send("@run git add -A && git commit -m 'Markers and all'").settled()
    assert ", ".join(NAMES) in conflicted.refusal("merge")["message"]


@pytest.mark.parametrize("completes", [True, False])
def test_a_resolved_conflict_lands(conflicted, repo, completes):
    assert "- 日本語/a b.md" in conflicted.post("sync/resolve").settled().texts("user")[-1]
    conflicted.worktree.write(dict.fromkeys(NAMES, "both\n"))
    if completes:
        assert conflicted.post("sync").get("diff")["conflicts"] == []
    conflicted.post("merge")
    assert ([repo.read(name) for name in NAMES], repo.status()) == (["both\n"] * 3, "")


def test_abort_goes_back_and_keeps_what_had_been_resolved(conflicted, repo):
    conflicted.worktree.write({NAMES[0]: "half resolved\n"})
    kept = conflicted.post("sync/abort").texts("notice")[-1].split()[-1].rstrip(".")
    assert (conflicted.worktree.read(NAMES[0]), conflicted.worktree.status()) == ("ours\n", "")
    assert repo.git("show", f"{kept}:{NAMES[0]}") == "half resolved"
    assert conflicted.refusal("sync/abort")["code"] == "no_sync"
