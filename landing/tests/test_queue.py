import pytest

from landing import preparing
from landing.models import LandingRequest
from tests.support.api import HOLD
from tests.support.chains import ChainHandle, writes
from tests.support.jobs import run_all_jobs
from tests.support.landing_queue import Polled, entry, land
from tests.support.repos import Repo
from tests.support.waiting import wait_for

APP = {"lib.sh": "old() { true; }\n", "uses/1.sh": "old\n"}
CHECK = ". ./lib.sh; for each in uses/*; do . $each; done"


def landed_files(repo):
    commits = repo.git("rev-list", "--first-parent", "--reverse", "main").split()
    return [repo.git("diff", "--name-only", f"{each}^", each) for each in commits[1:]]


@pytest.mark.parametrize("style", ["merge", "squash"])
def test_work_that_fails_only_when_merged_comes_back_and_the_queue_goes_on(project, repo, style):
    repo.commit(APP)
    project.edit(checkCommand=CHECK, mergeStyle=style)
    renames = project.run("@write lib.sh new() { true; }\n@write uses/1.sh new")
    calls, third = project.run("@write uses/2.sh old"), project.run("@write c c")
    first, second, last = land(renames), land(calls), land(third)
    first.ended("landed"), second.ended("failed"), last.ended("landed")
    assert landed_files(repo)[1:] == ["lib.sh\nuses/1.sh", "c"]
    assert (second["failure"]["code"], calls["attention"]) == ("check_failed", ["landing_failure"])

    second.post("send-to-agent")
    assert "old: command not found" in calls.settled().texts("user")[-1]
    assert calls.needing("ready").worktree.read("uses/1.sh") == "new\n"
    land(calls.send("@write uses/2.sh new").settled()).ended("landed")
    assert (repo.read("uses/2.sh"), calls["status"], repo.status()) == ("new\n", "done", "")


def test_a_base_that_moves_during_the_check_is_checked_again(project, repo, gate):
    project.edit(checkCommand=f"{gate.command}; test ! -e theirs")
    queued = land(project.run("@write a a"))
    gate.reached()
    moved = repo.commit({"theirs": "x"})
    gate.open()
    assert (queued.ended("failed") and repo.tip(), gate.starts) == (moved, 2)


def test_a_base_that_moves_after_the_check_is_checked_again(project, repo):
    task = project.edit(checkCommand="test ! -e theirs").run("@write a a\n@run git add a")
    task.worktree.git("commit", "-m", "A")
    theirs = repo.commit({"theirs": "x"})
    repo.git("reset", "--hard", "HEAD^")
    move = f"env -i PATH=$PATH git -C {repo.path} merge -q --ff-only {theirs}"
    project.loosen(sandbox=False)  # the hook stands for the person
    repo.hook("commit-msg", move)
    assert land(task).ended("failed")["failure"]["code"] == "check_failed"
    assert repo.tip() == theirs


def test_entries_can_be_reordered_and_removed(project, repo, gate):
    project.edit(checkCommand=gate.command)
    a, b, c, d = [land(project.run(f"@write {name} x")) for name in "abcd"]
    d.post("shift", earlier=True)
    project.api.call("DELETE", a.path)
    gate.open()
    c.ended("landed")
    assert landed_files(repo) == ["b", "d", "c"]
    assert project.api.refusal("DELETE", b.path)["code"] == "entry_ended"


def test_only_the_tree_that_was_shown_lands(project, repo, gate):
    task, before = project.edit(checkCommand=gate.command).run("@write a a"), repo.tip()
    assert task.refusal("land", tree="0" * 40)["code"] == "tree_changed"
    queued = land(task)
    assert land(task)["id"] == queued["id"]
    task.worktree.write({"a": "later"})
    gate.open()
    assert (queued.ended("failed")["failure"]["code"], repo.tip()) == ("tree_changed", before)


def test_a_working_task_holds_nothing_up_and_one_that_left_stays_out(project, repo, gate):
    project.edit(checkCommand=gate.command)
    tasks = [project.run(f"@write {name} x") for name in "abcd"]
    working, deleted, cancelled, last = map(land, tasks)
    tasks[1].delete()
    tasks[1].post("restore")
    tasks[2].edit(status="cancelled").edit(status="in_review")
    tasks[0].send(HOLD).wrote("started")
    gate.open()
    last.ended("landed"), deleted.ended("removed"), cancelled.ended("removed")
    assert (working["state"], landed_files(repo)) == ("queued", ["d"])


def test_a_conflict_goes_to_the_agent_and_its_markers_never_land(project, repo):
    task = project.run("@write README.md mine")
    before = repo.commit({"README.md": "theirs\n"})
    queued = land(task).ended("failed")
    assert queued["failure"]["code"] == "merge_conflict"
    queued.post("send-to-agent")
    assert "- README.md" in task.settled().texts("user")[-1]
    refusal = task.send("@run git commit -am Markers").settled().refusal("land")
    assert (refusal["code"], "README.md" in refusal["message"]) == ("conflict_markers", True)
    assert repo.tip() == before


def test_the_persons_own_files_in_the_way_fail_it_until_it_is_tried_again(project, repo):
    task = project.run("@write a mine")
    repo.write({"a": "theirs"})
    queued = land(task).ended("failed")
    assert repo.read("a") == "theirs"
    (repo.path / "a").unlink()
    entry(project.api, queued.post("retry")).ended("landed")
    assert task["attention"] == []


def test_trying_again_lands_no_commit_that_was_made_since(project, repo):
    task = project.edit(checkCommand="false").run("@write a a")
    queued = land(task).ended("failed")
    task.worktree.commit({"secret": "x"})
    task.worktree.git("revert", "--no-edit", "HEAD")
    assert project.api.refusal("POST", f"{queued.path}/retry")["code"] == "tree_changed"


def test_a_chain_lands_as_one_on_a_check_of_its_merged_result(project, repo):
    chain = ChainHandle(project, *map(writes, "ab")).settled()
    assert chain[2].refusal("land")["code"] == "chain_step"
    project.edit(checkCommand="cat a b theirs")
    land(chain).ended("failed")
    assert chain[2]["attention"] == ["landing_failure"]
    repo.commit({"theirs": "x"})
    land(chain).ended("landed")
    assert (landed_files(repo), chain.of_steps("status")) == (["theirs", "a\nb"], ["done"] * 2)


def test_a_chain_needs_nobody_while_it_is_queued(project, gate):
    chain = ChainHandle(project, *map(writes, "ab")).settled()
    project.edit(checkCommand=gate.command)
    assert chain[2]["attention"] == ["chain_review"]
    queued = land(chain)
    assert chain[2]["attention"] == []
    gate.open()
    queued.ended("landed")


def test_a_project_that_lands_by_pull_request_has_no_queue(project):
    task = project.run("@write a a")
    project.edit(landsBy="pull_request")
    assert task.refusal("land")["code"] == "lands_by_pull_request"


def test_commits_made_after_land_do_not_land_even_if_they_cancel_out(project, repo, gate):
    task, before = project.edit(checkCommand=gate.command).run("@write a a"), repo.tip()
    queued = land(task)
    gate.reached()
    task.worktree.commit({"a": "secret"})
    task.worktree.commit({"a": "a\n"})
    gate.open()
    assert (queued.ended("failed")["failure"]["code"], repo.tip()) == ("tree_changed", before)


def test_a_failure_reopens_a_task_that_was_marked_done_meanwhile(project, gate):
    task = project.edit(checkCommand=f"{gate.command}; false").run("@write a a")
    queued = land(task)
    task.edit(status="done")
    gate.open()
    queued.ended("failed")
    assert (task["status"], task["attention"]) == ("in_review", ["landing_failure"])


def test_it_waits_while_the_person_is_committing(project, repo):
    task = project.run("@write a a")
    (lock := repo.path / ".git/index.lock").touch()
    queued = land(task)
    assert str(lock) in wait_for(lambda: queued["waitsFor"])
    lock.unlink()
    queued.ended("landed")


def test_deleting_a_task_stops_its_check_and_lets_the_next_go(project):
    project.edit(checkCommand="[ ! -e a ] || sleep 300")
    slow, other = project.run("@write a a"), project.run("@write b b")
    first, second = land(slow), land(other)
    run = Polled(project.api, f"/api/checks/{wait_for(lambda: first['checkId'])}")
    slow.delete()
    second.ended("landed"), run.ended("stopped")


@pytest.mark.parametrize("is_a_chain", [False, True])
def test_a_commit_that_leaves_the_base_meanwhile_is_not_brought_back(
    project, repo, gate, is_a_chain
):
    repo.commit({"mistake.txt": "x"})
    work = (
        ChainHandle(project, *map(writes, "ab")).settled()
        if is_a_chain
        else project.run("@write a a")
    )
    project.edit(checkCommand=gate.command)
    waiting = land(work)
    gate.reached()
    repo.git("reset", "--hard", "HEAD~")
    gate.open()
    assert waiting.ended("failed")["failure"]["code"] == "tree_changed"
    assert repo.git("ls-files") == "README.md"


def test_a_chain_lands_only_from_the_base_that_was_shown(project, repo):
    repo.commit({"mistake.txt": "x"})
    chain, shown = ChainHandle(project, *map(writes, "ab")).settled(), repo.tip()
    repo.git("reset", "--hard", "HEAD~")
    assert {chain.refusal(route, base=shown)["code"] for route in ("merge", "land")} == {
        "tree_changed"
    }
    assert chain.post("merge", base=repo.tip())["state"] == "over"


def test_a_task_that_moves_leaves_the_queue(project, api, gate, tmp_path):
    task = project.edit(checkCommand=gate.command).run("@write a a")
    waiting, other = land(task), api.add_project(Repo.create(tmp_path / "other"))
    gate.reached()
    task.post("move", projectId=other.id, giveUpCheckout=True)
    assert waiting["state"] == "removed"
    gate.open()


def test_steps_that_landed_elsewhere_are_recognised(project, repo):
    chain = ChainHandle(project, writes("a"), writes("a", "two"), writes("a", "three")).settled()
    repo.git("merge", "--squash", chain[1]["branch"])
    repo.git("commit", "-m", "Squashed")
    assert "now count as landed" in chain.refusal("land", through=chain[1].id)["message"]
    repo.commit({"a": "two\n"})
    land(chain).ended("landed")
    assert (repo.read("a"), chain.of_steps("status")) == ("three\n", ["done"] * 3)


def test_an_entry_waits_unchecked_while_an_agent_works_on_its_base(project, gate):
    gate.open()
    owner = project.edit(checkCommand=gate.command).start(HOLD, title="Whole").wrote("started")
    queued = land(project.run("@write a a", baseBranch=owner["branch"]))
    wait_for(lambda: "The agent of “Whole” is working" in LandingRequest.objects.get().error)
    assert (queued["state"], gate.starts) == ("queued", 0)
    owner.release()
    queued.ended("landed")
    assert owner.worktree.read("a") == "a\n"


def test_a_queued_task_is_checked_and_landed_by_jobs_alone(api, repo):
    task = api.add_project(repo).edit(checkCommand="test -e a").with_work({"a": "1\n"})
    entry = api.call("POST", f"{task.path}/land")
    run_all_jobs()
    assert api.call("GET", f"/api/landing-queue/{entry['id']}")["state"] == "landed"
    assert (repo.read("a"), task["status"]) == ("1\n", "done")


def test_a_task_that_is_cancelled_as_it_is_queued_does_not_land(api, repo, monkeypatch):
    task, commit = api.add_project(repo).with_work({"a": "1\n"}), preparing.commit

    def cancel_during_the_commit(*arguments):
        task.edit(status="cancelled")
        return commit(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(preparing, "commit", cancel_during_the_commit)
        entry = api.call("POST", f"{task.path}/land")
    run_all_jobs()
    assert api.call("GET", f"/api/landing-queue/{entry['id']}")["state"] == "removed"
    assert (repo.git("ls-files"), task["status"]) == ("README.md", "cancelled")
