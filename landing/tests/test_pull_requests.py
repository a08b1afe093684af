import os
import shutil

import pytest

from landing import pull_request_poll
from landing.models import PullRequest
from worktrees.models import WorktreePreferences


@pytest.fixture
def task(project, github):
    return project.edit(landsBy="pull_request").run("@write a.txt one", title="--Add a")


def pull(task):
    return task.get("pull-request")["pullRequest"]


def test_a_pull_request_is_opened_updated_and_merged_at_the_commit_shown(
    task, github, origin, repo
):
    before = repo.state()
    task.post("pull-request", tree=task.get("diff")["tree"])
    [opened] = github.state["pulls"]
    assert (opened["title"], opened["baseRefName"]) == ("--Add a", "main")
    assert opened["body"] == "Done.\n\n- `a.txt`: added, +1 −0"

    task.send("@write a.txt two").settled()
    assert task.refusal("pull-request/merge")["code"] == "not_pushed"
    task.post("pull-request").post("pull-request/merge")
    assert github.inputs_of("mergePullRequest")[0]["expectedHeadOid"] == task.worktree.tip()
    assert origin.bare.git("show", "main:a.txt") == "two"
    assert (task["status"], task.changed, pull(task)["state"]) == ("done", {}, "merged")
    assert [each["commit"] for each in task.get("landings")["landings"]] == [
        origin.bare.tip("main")
    ]
    assert (repo.state(), len(github.state["pulls"])) == (before, 1)


def test_each_kind_of_project_refuses_the_other_way_to_land(task, project):
    assert task.refusal("merge")["code"] == "lands_by_pull_request"
    project.edit(landsBy="merge")
    assert task.refusal("pull-request")["code"] == "lands_by_merge"


def test_someone_elses_push_is_neither_merged_unseen_nor_overwritten(task, origin):
    task.post("pull-request")
    theirs = origin.gains({"sneaked.txt": "x"}, branch=task["branch"])
    assert "Head branch was modified" in task.refusal("pull-request/merge")["message"]
    assert "Someone else has pushed" in pull(task)["note"]
    assert task.send("@write b.txt b").settled().refusal("pull-request")["code"] == "push_refused"
    assert origin.bare.tip(task["branch"]) == theirs


def test_fix_ci_sends_the_failed_log(task, github):
    task.post("pull-request")
    assert task.refusal("pull-request/fix-ci")["code"] == "no_failed_check"
    github.check("FAILURE")
    pull_request_poll.poll()
    assert [(each["name"], each["state"]) for each in pull(task)["checks"]] == [
        ("lint", "passed"),
        ("tests", "failed"),
    ]
    assert (
        task.post("pull-request/fix-ci")
        .settled()
        .texts("user")[-1]
        .endswith("FAILED ``` in job 1\n````")
    )


def test_auto_merge_is_settled_by_the_poll_once(task, github):
    task.post("pull-request")
    github.check("")
    assert "Required status check" in task.refusal("pull-request/merge")["message"]
    assert (
        task.api.request("POST", f"{task.path}/pull-request/merge", {"auto": True}).status_code
        == 202
    )
    assert (pull(task)["autoMerge"], task["mergedAt"]) == (True, None)
    github.check("SUCCESS")
    for _ in range(2):
        pull_request_poll.poll()
    assert (task["status"], len(task.get("landings")["landings"])) == ("done", 1)


def test_new_commits_do_not_inherit_an_armed_auto_merge(task, github):
    task.post("pull-request")
    github.check("")
    task.post("pull-request/merge", auto=True).send("@write b.txt b").settled().post("pull-request")
    github.check("SUCCESS")
    assert pull(task.post("pull-request/refresh"))["state"] == "open"


def test_work_after_a_squashed_pull_request_gets_a_clean_second_one(task, github, origin):
    task.post("pull-request").send("@write a.txt two").settled()
    github.merge_on_the_site("squash")
    pull_request_poll.poll()
    assert (task["status"], task.changed) == ("in_progress", {"a.txt": "modified"})
    assert task.refusal("pull-request")["code"] == "sync_first"
    task.post("sync").post("pull-request").post("pull-request/merge")
    assert (origin.bare.git("show", "main:a.txt"), len(github.state["pulls"])) == ("two", 2)


def test_an_old_merged_pull_request_with_the_same_branch_name_means_nothing(task, github, repo):
    WorktreePreferences.objects.create(pk=1, reclaim_on_landing=True)
    with github.changing() as state:
        old = {
            "url": "https://github.invalid/team/app/pull/1",
            "state": "MERGED",
            "headRefOid": repo.tip(),
        }
        state["pulls"].append(old | {"headRefName": task["branch"]})
    pull_request_poll.poll()
    assert (pull(task), task["mergedAt"]) == (None, None)
    task.post("pull-request")
    pull_request_poll.poll()
    assert (pull(task)["url"][-2:], task["mergedAt"], task.worktree.read("a.txt")) == (
        "/2",
        None,
        "one\n",
    )


@pytest.mark.parametrize("rewritten", [True, False])
def test_a_pull_request_merged_at_another_commit_lands_only_if_that_holds_ours(
    task, github, origin, rewritten
):
    WorktreePreferences.objects.create(pk=1, reclaim_on_landing=True)
    task.post("pull-request")
    if rewritten:
        origin.bare.git("update-ref", f"refs/heads/{task['branch']}", "main")
    origin.gains({"other.txt": "x"}, branch=task["branch"])
    github.merge_on_the_site()
    pull_request_poll.poll()
    assert (task["mergedAt"] is None, task["worktree"] is not None) == (rewritten, rewritten)


def test_a_retargeted_task_takes_its_pull_request_along(task, github, repo):
    repo.git("branch", "release")
    repo.git("push", "origin", "release")
    task.post("pull-request").edit(baseBranch="release").post("pull-request")
    assert github.state["pulls"][0]["baseRefName"] == "release"


def test_unpushed_commits_of_the_persons_that_would_go_along_are_in_the_diff(project, github, repo):
    repo.commit({"unpushed.txt": "x"})
    assert project.edit(landsBy="pull_request").run().changed == {"unpushed.txt": "added"}


def test_conflict_markers_are_never_pushed(task, origin):
    task.worktree.commit({"a.txt": "<<<<<<< a\n=======\n>>>>>>> b\n"})
    assert task.refusal("pull-request")["code"] == "conflict_markers"
    assert origin.bare.git("branch", "--format=%(refname:short)") == "main"


def test_a_signed_out_or_missing_gh_is_named_and_nothing_is_pushed(task, github, origin, tmp_path):
    with github.changing() as state:
        state["signed_in"] = False
    assert task.refusal("pull-request")["code"] == "gh_signed_out"
    (tmp_path / "only-git").mkdir()
    (tmp_path / "only-git/git").symlink_to(shutil.which("git"))
    os.environ["PATH"] = str(tmp_path / "only-git")
    assert "need the GitHub CLI" in task.refusal("pull-request")["message"]
    assert origin.bare.git("branch", "--format=%(refname:short)") == "main"


def test_one_that_was_aimed_elsewhere_on_the_site_is_not_merged(task, github, origin):
    origin.bare.git("branch", "release", "main")
    task.post("pull-request")
    with github.changing() as state:
        state["pulls"][0]["baseRefName"] = "release"
    assert task.refusal("pull-request/merge")["code"] == "base_changed"
    assert "changed to release" in pull(task.post("pull-request/refresh"))["note"]


def test_a_base_that_the_remote_lacks_is_never_pushed_along(task, repo, origin):
    repo.git("branch", "private")
    assert task.edit(baseBranch="private").refusal("pull-request")["code"] == "base_not_pushed"
    assert origin.bare.git("branch", "--format=%(refname:short)") == "main"


@pytest.mark.parametrize("change", [None, {"status": "cancelled"}, {"baseBranch": "next"}])
def test_deleting_cancelling_or_retargeting_calls_auto_merge_off(task, github, repo, change):
    repo.git("branch", "next")
    task.post("pull-request")
    github.check("")
    task.post("pull-request/merge", auto=True)
    task.edit(**change) if change else task.delete()
    github.check("SUCCESS")
    assert github.state["pulls"][0]["state"] == "OPEN"


def test_a_merge_here_calls_an_auto_merge_from_before_off(task, github, project):
    task.post("pull-request")
    github.check("")
    task.post("pull-request/merge", auto=True)
    project.edit(landsBy="merge")
    task.post("merge")
    github.check("SUCCESS")
    assert github.state["pulls"][0]["state"] == "OPEN"


ENDINGS = {
    "cancel": lambda task: task.edit(status="cancelled"),
    "delete": lambda task: task.delete(),
    "update": lambda task: task.send("@write b.txt b").settled().post("pull-request"),
}


def cancelling(task):
    return task.api.request("PATCH", task.path, {"status": "cancelled"})


@pytest.fixture
def queued(task, github):
    github.require_merge_queue()
    task.post("pull-request").post("pull-request/merge")
    assert pull(task)["autoMerge"]
    return task


@pytest.fixture
def armed(task, github):
    task.post("pull-request")
    github.check("")
    return task.post("pull-request/merge", auto=True)


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_queued_pull_request_is_taken_out_of_the_merge_queue(queued, github, ending):
    ENDINGS[ending](queued)
    github.run_merge_queue()
    assert github.state["pulls"][0]["state"] == "OPEN"


def test_someone_elses_push_takes_it_out_of_the_merge_queue(queued, github, origin):
    origin.gains({"sneaked.txt": "x"}, branch=queued["branch"])
    pull_request_poll.poll()
    github.run_merge_queue()
    assert (github.state["pulls"][0]["state"], pull(queued)["autoMerge"]) == ("OPEN", False)


def test_one_that_enters_the_queue_while_it_is_called_off_is_taken_out(armed, github):
    github.require_merge_queue()
    github.edit_on_the_site(enters_queue_when_disabled=True)
    armed.edit(status="cancelled")
    github.run_merge_queue()
    assert github.state["pulls"][0]["state"] == "OPEN"


def test_cancel_is_refused_while_github_keeps_it_queued(queued, github):
    with github.changing() as state:
        state["may_not_dequeue"] = True
    assert "was not called off" in cancelling(queued).text
    assert (queued["status"], pull(queued)["autoMerge"]) == ("in_progress", True)


def test_cancel_says_when_github_has_merged_it_already(queued, github):
    github.run_merge_queue()
    assert "before that could be called off" in cancelling(queued).text
    assert (queued["status"], pull(queued)["state"]) == ("done", "merged")
    assert not any("no longer set" in text for text in queued.texts("notice"))


@pytest.mark.parametrize("ending", ENDINGS)
def test_an_auto_merge_that_github_dropped_blocks_nothing(armed, github, ending):
    github.edit_on_the_site(auto=None)
    ENDINGS[ending](armed)
    assert not PullRequest.objects.get().auto_merge


def test_the_poll_follows_an_auto_merge_that_is_ended_or_started_on_the_site(armed, github):
    github.edit_on_the_site(auto=None)
    pull_request_poll.poll()
    assert not pull(armed)["autoMerge"]
    assert "no longer set to merge" in armed.texts("notice")[-1]
    github.edit_on_the_site(queued="merge")
    pull_request_poll.poll()
    assert pull(armed)["autoMerge"]


def test_cancel_calls_off_a_merge_that_no_poll_has_seen_yet(task, github):
    task.post("pull-request")
    github.edit_on_the_site(queued="merge")
    task.edit(status="cancelled")
    github.run_merge_queue()
    assert github.state["pulls"][0]["state"] == "OPEN"


def test_a_signed_out_gh_blocks_cancel_only_if_a_merge_is_known_to_be_pending(armed, github):
    with github.changing() as state:
        state["signed_in"] = False
    assert "was not called off" in cancelling(armed).text
    PullRequest.objects.update(auto_merge=False)
    assert armed.edit(status="cancelled")["status"] == "cancelled"


def test_a_rewind_past_a_sync_can_still_be_pushed(task, origin):
    task.send("@write bad.txt x").settled()
    origin.gains({"theirs.txt": "t"})
    task.post("sync").post("pull-request").rewind(1).post("pull-request")
    pushed = origin.bare.git("ls-tree", "--name-only", task["branch"]).split()
    assert (pushed, task.changed) == (["README.md", "a.txt", "theirs.txt"], {"a.txt": "added"})
