"""Whenever a worktree moves, its submodules move with it."""

import pytest

from tests.support import reviews
from tests.support.api import COMMIT_ALL
from tests.support.chains import ChainHandle, writes
from tests.support.repos import Repo
from tests.support.shapes import LOCAL

pytestmark = pytest.mark.exhaustive


@pytest.fixture
def library(repo, tmp_path):
    library = Repo.create(tmp_path / "library", files={"lib.txt": "1\n"})
    repo.git(*LOCAL, "submodule", "add", str(library.path), "lib")
    repo.git("commit", "-m", "Add lib")
    return library


def bump(repo, *, pushed=True):
    own = Repo(repo.path / "lib")
    commit = own.commit({"lib.txt": "2\n"})
    if pushed:
        own.git("push", "origin", "HEAD:refs/heads/next")
    repo.git("commit", "-am", "Bump")
    return commit


@pytest.mark.parametrize("pushed", [True, False])
def test_a_sync_and_a_rewind_past_it_move_the_submodule(project, repo, library, pushed):
    task = project.run("@write a.txt a")
    commit = bump(repo, pushed=pushed)
    assert (task.post("sync").changed, task.worktree.read("lib/lib.txt")) == (
        {"a.txt": "added"},
        "2\n",
    )
    assert (task.rewind(1).changed, task.worktree.read("lib/lib.txt")) == (
        {"a.txt": "added"},
        "1\n",
    )
    task.undo().post("merge")
    assert repo.tip("main:lib") == commit
    task.post("reclaim")


def test_the_agents_own_merge_does_not_move_it_back(project, repo, library):
    task = project.run("@write a.txt a")
    bump(repo)
    assert task.send("@run git merge main").settled().changed == {"a.txt": "added"}


def test_an_aborted_sync_takes_it_back(project, repo, library):
    task = project.run("@write README.md ours")
    bump(repo)
    repo.commit({"README.md": "theirs\n"})
    assert task.post("sync").worktree.read("lib/lib.txt") == "2\n"
    assert (task.post("sync/abort").worktree.read("lib/lib.txt"), task.worktree.status()) == (
        "1\n",
        "",
    )


def test_a_chains_rebase_moves_it_in_every_step(project, repo, library):
    chain = ChainHandle(project, writes("a"), writes("b")).settled()
    commit = bump(repo)
    chain.post("rebase")
    assert [each.changed for each in chain.tasks] == [{"a": "added"}, {"b": "added"}]
    chain.post("merge")
    assert repo.tip("main:lib") == commit


def test_a_landing_on_another_tasks_branch_moves_it_there(project, repo, library):
    owner = project.run("@write a.txt a\n@run git add -A && git commit -m A")
    library.commit({"lib.txt": "2\n"})
    project.run("@run git -C lib pull origin main", baseBranch=owner["branch"]).post("merge")
    assert (owner.worktree.read("lib/lib.txt"), owner.worktree.status()) == ("2\n", "")


def test_one_that_cannot_follow_is_left_out_and_named(project, repo, library):
    task = project.run("@write a.txt a")
    repo.git("update-index", "--cacheinfo", f"160000,{'1' * 40},lib")
    repo.git("commit", "-m", "Bump to a commit that nobody has")
    assert (task.post("sync").changed, task.get("diff")["leftOut"]) == ({"a.txt": "added"}, ["lib"])
    assert "The submodule lib could not be filled" in "".join(task.texts("notice"))
    task.post("merge")
    assert repo.tip("main:lib") == "1" * 40


def test_one_that_the_base_adds_or_removes_comes_or_goes(project, repo, library):
    task = project.run("@write a.txt a")
    repo.git(*LOCAL, "submodule", "add", str(library.path), "second")
    repo.git("rm", "lib")
    repo.git("commit", "-m", "Swap them")
    assert task.post("sync").changed == {"a.txt": "added"}
    assert (task.worktree.read("second/lib.txt"), (task.worktree.path / "lib").exists()) == (
        "1\n",
        False,
    )


def test_filling_one_leaves_the_persons_settings_alone(project, repo, library):
    repo.git("config", "--remove-section", "submodule.lib")
    before = repo.read(".git/config")
    assert (project.run().worktree.read("lib/lib.txt"), repo.read(".git/config")) == ("1\n", before)


def test_what_setup_changes_inside_one_holds_nothing_up(project, library):
    project.edit(setupCommand="echo patched > lib/lib.txt; touch lib/built.o")
    task = project.run("@write a.txt a").post("merge")
    task.worktree.write({"lib/lib.txt": "by hand"})
    assert "Uncommitted: lib" in task.refusal("reclaim")["message"]
    task.worktree.write({"lib/lib.txt": "patched\n"})
    task.post("reclaim")


def test_a_rewind_keeps_a_commit_that_only_the_submodule_has(project, library):
    task = project.run().send("@run git -C lib commit --allow-empty -m Inner").settled()
    assert task.rewind(1).changed == {}
    assert "only its submodule has: lib" in task.refusal("reclaim")["message"]
    assert task.undo().changed == {"lib": "modified"}


def test_a_merge_in_the_terminal_does_not_move_it_back(project, repo, library):
    task = project.run("@write a.txt a")
    commit = bump(repo)
    task.worktree.git("merge", "main")
    task.merge_as_shown()
    assert repo.tip("main:lib") == commit


def test_nor_does_a_merge_that_the_agent_leaves_unfinished(project, repo, library):
    task = project.run(f"@write README.md ours\n{COMMIT_ALL}")
    commit = bump(repo)
    repo.commit({"README.md": "theirs\n"})
    task.send("@run git merge main; true\n@write README.md both").settled()
    task.post("sync").merge_as_shown()
    assert repo.tip("main:lib") == commit


def test_nor_does_a_review_in_the_turn_of_the_merge(project, repo, library):
    task = project.run("@write a.txt a")
    bump(repo)
    review = reviews.submit()
    task.send(f"@run git merge main\n{review}").settled()
    assert task.changed == {"a.txt": "added"}


def test_one_that_is_opt_in_is_not_cloned(project, repo, library):
    repo.git("config", "-f", ".gitmodules", "submodule.lib.update", "none")
    repo.git("commit", "-am", "None")
    repo.git("submodule", "deinit", "lib")
    repo.git("config", "--global", "protocol.file.allow", "always")
    assert not (project.run().worktree.path / "lib/lib.txt").exists()


def test_a_bump_lands_though_status_is_told_to_ignore_it(project, repo, library):
    repo.git("config", "-f", ".gitmodules", "submodule.lib.ignore", "all")
    repo.git("commit", "-am", "Ignore")
    commit = library.commit({"lib.txt": "2\n"})
    project.run("@write a.txt a\n@run git -C lib pull origin main").merge_as_shown()
    assert repo.tip("main:lib") == commit


def test_the_base_can_turn_one_into_plain_files(project, repo, library):
    task = project.run("@write a.txt a")
    repo.git("rm", "lib")
    repo.write({"lib/lib.txt": "1\n"})
    repo.git("add", "-A")
    repo.git("commit", "-m", "Vendor")
    assert task.post("sync").changed == {"a.txt": "added"}


@pytest.mark.parametrize("side", ["task", "base"])
def test_either_side_of_a_conflict_over_one_can_be_chosen(project, repo, library, side):
    ours = library.commit({"other.txt": "x"})
    task = project.run("@run git -C lib pull origin main")
    theirs = bump(repo)
    task.post("sync").post("sync/choose", path="lib", side=side).post("sync")
    task.send("@write a.txt a").settled()
    task.merge_as_shown()
    assert repo.tip("main:lib") == (ours if side == "task" else theirs)


def test_a_tag_of_the_agents_does_not_pass_for_a_push_but_the_remotes_does(project, library):
    library.git("checkout", "--detach")
    library.commit({"lib.txt": "released\n"})
    library.git("tag", "v1")
    library.git("checkout", "main")
    task = project.run(f"@run cd lib; git commit --allow-empty -m Two; git tag v2\n{COMMIT_ALL}")
    assert [task.refusal(route)["code"] for route in ("merge", "reclaim")] == [
        "submodule_unpushed",
        "unsaved_work",
    ]
    project.run("@run git -C lib checkout v1").post("merge").post("reclaim")


def test_files_in_one_that_has_no_clone_are_not_left_behind(project, repo, library):
    repo.git("submodule", "deinit", "lib")
    task = project.run("@write lib/new.txt work\n@write a.txt a")
    assert [task.refusal(route)["code"] for route in ("merge", "reclaim")] == [
        "submodule_edited",
        "unsaved_work",
    ]
    assert "lib" in task.refusal("reclaim")["message"]
