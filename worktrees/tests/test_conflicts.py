"""No conflict lands half resolved."""

import pytest

from tests.support.api import COMMIT_ALL
from tests.support.chains import ChainHandle, complete, writes
from tests.support.repos import Repo
from worktrees import markers

OUTER_TWO = "@run sed -i -e '/^<<<<<<</d' -e '/^>>>>>>>/d' README.md"
HEADING = "Install\n=======\n\n"


def conflict(project, repo, base, ours, theirs):
    """None deletes the file."""
    repo.commit({"README.md": base})
    task = project.run()
    for side, content in ((task.worktree, ours), (repo, theirs)):
        side.git("rm", "README.md") if content is None else side.write({"README.md": content})
    repo.git("commit", "-am", "Theirs")
    return task.post("sync")


@pytest.mark.parametrize("then", ["", "@run git add -A", "@run git commit -am Resolved"])
def test_a_lone_divider_is_refused_in_a_file_that_conflicted(project, repo, then):
    task = conflict(project, repo, *(HEADING + each for each in ("x\n", "ours\n", "theirs\n")))
    task.send(f"{OUTER_TWO}\n{then}").settled().worktree.write({"docs/new.md": HEADING})
    error = task.refusal("merge")
    assert (error["code"], error["message"][-11:]) == ("conflict_markers", " README.md.")
    task.worktree.write({"README.md": f"{HEADING}both\n\nUsage\n=======\n"})
    task.post("merge")


def test_markers_of_another_size_are_refused_too(project, repo):
    repo.commit({".gitattributes": "*.md conflict-marker-size=32\n"})
    task = conflict(project, repo, "x\n", "ours\n", "theirs\n")
    assert task.refusal("sync")["code"] == "conflict_markers"


@pytest.mark.parametrize(
    ("path", "resolved", "is_left"),
    [
        ("a.md", "Alpha\n=======\n", False),
        ("a.md", "Beta\r\n=======\r\n", False),
        ("a.md", "Gamma\n=======\n", False),
        ("a.md", "Alpha\n=======\nBeta\n=======\n", True),
        ("a.md", "Alpha\n||||||| base\n=======\n", True),
        ("a.py", "Alpha\n=======\nx = 1\n=======\ny = 2\n", True),
    ],
)
def test_a_divider_is_told_from_an_underline_by_its_neighbours(path, resolved, is_left):
    merged = b"<<<<<<< HEAD\nAlpha\n=======\nBeta\n>>>>>>> main\n=======\n"
    sides = [b"Alpha\n=======\n", b"Beta\n=======\n"]
    assert markers.keeps_markers(path, resolved.encode(), merged, sides) == is_left


@pytest.mark.parametrize(
    ("ours", "theirs", "story"),
    [
        ("\0ours", "\0theirs", "this task changed it, and main changed it"),
        ("ours\n", None, "this task changed it, and main deleted or moved it"),
        (None, "theirs\n", "this task deleted or moved it, and main changed it"),
    ],
)
@pytest.mark.parametrize("side", ["task", "base"])
def test_a_conflict_with_no_markers_needs_a_choice(
    project, repo, browser_client, ours, theirs, story, side
):
    task = conflict(project, repo, "x\n", ours, theirs)
    assert task.get("diff")["needsChoice"] == ["README.md"]
    assert story[1:] in browser_client.get(f"/tasks/{task.id}/files").text
    task.worktree.write({"other.txt": "x"})
    for route in ("sync", "merge"):
        error = task.refusal(route)
        assert (error["code"], story in error["message"]) == ("conflict_unresolved", True)
    task.post("sync/choose", path="README.md", side=side).post("sync").post("merge")
    file = repo.path / "README.md"
    assert (file.read_text() if file.exists() else None) == (ours if side == "task" else theirs)


@pytest.mark.parametrize(
    "command", ["git add README.md", "git rm README.md", "echo both > README.md"]
)
def test_the_agent_is_told_what_each_side_did_and_can_choose(project, repo, command):
    task = conflict(project, repo, "x\n", "ours\n", None)
    assert "main deleted or moved it" in task.post("sync/resolve").settled().texts("user")[-1]
    assert task.send(f"@run {command}").settled().post("sync").get("diff")["conflicts"] == []


def test_a_text_conflict_resolved_to_one_side_by_hand_needs_no_choice(project, repo):
    task = conflict(project, repo, "x\n", "ours\n", "theirs\n")
    task.worktree.write({"README.md": "ours\n"})
    task.post("sync").post("merge")


def test_an_abort_keeps_other_edits_and_can_be_undone(project, repo):
    repo.commit({"other.txt": "1\n"})
    task = conflict(project, repo, "x\n", "ours\n", "theirs\n")
    task.worktree.write({"README.md": "half resolved\n", "other.txt": "2\n", "new.txt": "3\n"})
    files = task.worktree.state()[0]
    assert task.post("sync/abort").worktree.state()[0] == files | {"README.md": b"ours\n"}
    assert task.undo().worktree.state()[0] == files
    assert task.get("diff")["conflicts"] == ["README.md"]


@pytest.mark.parametrize("setting", ["rerere.autoUpdate", "merge.verifySignatures"])
def test_the_persons_merge_settings_do_not_stop_a_sync_or_a_landing(project, repo, setting):
    for name in ("rerere.enabled", setting):
        repo.git("config", name, "true")
    first, second = (project.run("@write README.md ours") for _ in range(2))
    repo.commit({"README.md": "theirs\n"})
    first.post("sync").worktree.write({"README.md": "both\n"})
    first.post("sync")
    assert second.post("sync").worktree.read("README.md") == "both\n"
    second.post("sync").post("merge")


def test_a_steps_own_diff_has_no_markers_after_its_chains_sync(project, repo):
    chain = ChainHandle(project, writes("README.md", "ours"), writes("b")).settled()
    repo.commit({"README.md": "theirs\n", "theirs.txt": "t"})
    chain.post("sync")[2].worktree.write({"README.md": "both\n"})
    shown = chain[2].post("sync").get("diff")
    assert repo.git("show", f"{shown['base']}:README.md") == "ours"
    assert chain[2].changed == {"README.md": "modified", "b": "added"}


def test_a_restacks_conflicts_are_held_to_the_same_rules(project, repo):
    repo.commit({"logo": "\0old"})
    script = f"@run printf '\\0ours' > logo\n{writes('README.md', 'ours')}"
    chain = ChainHandle(project, script).settled()
    repo.commit({"README.md": "theirs\n", "logo": "\0theirs"})
    chain.refusal("rebase")
    step = chain.post("resolve")[1].settled().send(f"{OUTER_TWO}\n{complete()}").settled()
    assert "conflict markers to README.md" in chain.settled("paused").of_steps("pauseDetail")[0]
    step.send(writes("README.md", "both")).settled()
    assert "need a choice" in chain.settled("paused").of_steps("pauseDetail")[0]
    step.post("sync/choose", path="logo", side="task").send(complete()).settled()
    chain.settled().post("merge")
    assert (repo.read("README.md"), repo.read("logo")) == ("both\n", "\0ours")


def test_a_merge_of_another_history_is_no_obstacle(project, repo, tmp_path):
    other = Repo.create(tmp_path / "other", files={"README.rst": "Library\n=======\n"})
    task = project.run(
        f"@run git fetch {other.path} main && git merge -s ours --no-commit "
        "--allow-unrelated-histories FETCH_HEAD && git read-tree --prefix=vendor/ -u FETCH_HEAD "
        "&& git commit -m Subtree"
    )
    assert task.changed == {"vendor/README.rst": "added"}
    task.merge_as_shown()


def test_a_lone_divider_is_refused_after_the_agents_own_rebase(project, repo):
    repo.commit({"a.py": "x = 0\n"})
    task = project.run(f"@write a.py x = 1\n{COMMIT_ALL}")
    repo.commit({"a.py": "x = 2\n"})
    task.send(
        "@run git rebase main; sed -i -e '/^<<<<<<</d' -e '/^>>>>>>>/d' a.py; git add -A; "
        "GIT_EDITOR=true git rebase --continue"
    ).settled()
    assert "=======" in task.worktree.read("a.py")
    assert task.refusal("merge")["code"] == "conflict_markers"


def test_a_file_that_a_folder_displaced_does_not_land_under_gits_name_for_it(project, repo):
    task = project.run("@write docs ours")
    repo.commit({"docs/a.md": "theirs\n"})
    [path] = task.post("sync").get("diff")["needsChoice"]
    assert (
        "taken the place of docs" in task.refusal("sync/choose", path=path, side="task")["message"]
    )
    assert task.post("sync/choose", path=path, side="base").post("sync").changed == {}
