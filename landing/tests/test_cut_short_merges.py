"""A merge that is cut short leaves nothing in the person's checkout."""

import pytest

from hosting import doctor
from landing.jobs import CleanUpAfterMerge, SettleLanding
from tests.support.jobs import run_jobs

OLD, NEW = "old line\n" * 300, "new line\n" * 70_000
# The filter runs as the merge reaches m.bin, which is after a.txt and before z.txt.
KILL = "kill -9 $PPID; cat"


@pytest.fixture
def task(project, repo):
    repo.commit(
        {"a.txt": OLD, "gone.txt": "x\n", "z.txt": OLD, ".gitattributes": "*.bin filter=f\n"}
    )
    task = project.run("@run rm gone.txt")
    task.worktree.write({"a.txt": NEW, "b/new.txt": "x\n", "m.bin": "x", "z.txt": NEW})
    return task


def when_git_is_half_way(repo, command):
    repo.git("config", "filter.f.smudge", command)


def test_a_killed_git_leaves_no_stray_file_and_no_lock(task, repo):
    before = repo.state()
    when_git_is_half_way(repo, KILL)
    assert task.refusal("merge")["code"] == "merge_failed"
    assert (repo.state(), repo.status(), task["attention"][-1:]) == (before, "", ["finished"])
    assert "cleanup_pending" not in task["attention"]
    when_git_is_half_way(repo, "cat")
    task.post("merge")
    assert repo.read("z.txt") == NEW


@pytest.mark.parametrize("size", [0, 5, 4096, 150_000])
def test_a_half_written_file_is_taken_back(task, repo, size):
    before = repo.state()
    when_git_is_half_way(repo, f"truncate -s {size} a.txt; : > b/new.txt; {KILL}")
    assert task.refusal("merge")["code"] == "merge_failed"
    assert (repo.state(), repo.status()) == (before, "")


@pytest.fixture
def stuck(task, repo, worker):
    """Its clean-up has failed, since the old files cannot be written either."""
    worker.__exit__()  # each test says when the clean-up is tried again
    repo.write({".git/info/attributes": "a.txt filter=full\n"})
    full = repo.path.parent / "full"
    repo.git("config", "filter.full.clean", "cat")
    repo.git("config", "filter.full.smudge", f"[ ! -e {full} ] && cat")
    repo.git("config", "filter.full.required", "true")
    when_git_is_half_way(repo, f"touch {full}; {KILL}")
    assert "left some of its files" in task.refusal("merge")["message"]
    when_git_is_half_way(repo, "cat")
    return full


@pytest.fixture
def other(task, project):
    return project.with_work({"other.txt": "x"})


def test_a_clean_up_that_fails_is_named_and_tried_until_it_succeeds(
    task, other, stuck, repo, browser_client
):
    run_jobs(SettleLanding, CleanUpAfterMerge)
    assert "cleanup_pending" in task["attention"]
    assert f"left some of its files in {repo.path}" in browser_client.get("/work").text
    assert "A merge was cut short" in "".join(doctor.troubles("Repositories"))
    assert other.refusal("merge")["code"] == "cleanup_pending"
    assert task.api.refusal("DELETE", task.path)["code"] == "cleanup_pending"

    stuck.unlink()
    run_jobs(SettleLanding, CleanUpAfterMerge)
    assert (repo.status(), repo.read("a.txt")) == ("", OLD)
    assert "cleanup_pending" not in task["attention"]
    assert doctor.troubles("Repositories") == []


def test_a_late_clean_up_spares_what_the_person_has_done_since(task, stuck, repo):
    stuck.unlink()
    repo.commit({"unrelated.txt": "x"})
    own = {"a.txt": "mine\n", "b/new.txt": "x\nand mine\n", "z.txt": "old line\n" * 3}
    repo.write(own)
    task.post("clean-up")
    assert {name: repo.read(name) for name in own} == own
    assert (repo.read("gone.txt"), "cleanup_pending" in task["attention"]) == ("x\n", False)


def test_a_lock_that_is_not_the_merges_own_is_waited_for(task, repo):
    lock = repo.path / ".git/index.lock"
    when_git_is_half_way(repo, f"sleep 0.05; rm {lock}; touch {lock}; {KILL}")
    assert "index.lock" in task.refusal("merge")["message"]
    assert lock.exists()
    lock.unlink()
    task.post("clean-up")
    assert repo.status() == ""


def test_a_link_never_replaces_the_persons_ignored_folder(project, repo):
    repo.commit({".gitignore": "node_modules/\n"})
    repo.write({"node_modules/left-pad/index.js": "precious"})
    task = project.run(f"@run ln -s {repo.path}/node_modules node_modules")
    assert task.refusal("merge")["code"] == "checkout_in_the_way"
    assert repo.read("node_modules/left-pad/index.js") == "precious"


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
@pytest.mark.parametrize("mine", ["", "debug=1\n"])
def test_an_edit_that_git_overlooks_is_not_taken_for_debris(project, repo, flag, mine):
    repo.commit({"app.cfg": "debug=0\n"})
    task = project.run("@run printf 'debug=1\\nextra=1\\n' > app.cfg")
    repo.git("update-index", flag, "app.cfg")
    repo.write({"app.cfg": mine})
    assert task.refusal("merge")["code"] == "checkout_in_the_way"
    assert repo.read("app.cfg") == mine
