import pytest

from landing import pull_request_poll
from projects.forges import contract
from projects.forges.github import gh
from tests.support.reviews import offer, submit
from tests.support.waiting import wait_for


def receipts(review):
    return {each["kind"]: each["evidence"] for each in review.history[0]["receipts"]}


@pytest.mark.parametrize("style", ["merge", "squash"])
@pytest.mark.parametrize("route", ["review", "task"])
def test_each_local_route_lands_the_accepted_head_with_a_receipt(
    project, review, repo, style, route
):
    project.edit(mergeStyle=style)
    head, before = review.task.worktree.tip(), repo.tip()
    review.do("accept")
    review.do("merge") if route == "review" else review.task.post("merge")
    evidence = receipts(review)["landed"]
    assert evidence | {"observedAt": ""} == {
        "repositoryId": review.artifact()["manifest"]["repositoryId"],
        "submittedHeadSha": head,
        "targetRef": "refs/heads/main",
        "baseBeforeSha": before,
        "resultCommitSha": repo.tip(),
        "mode": "local",
        "prNumber": None,
        "observedAt": "",
    }
    assert (review["applicability"], review.task["status"]) == ("landed", "done")
    assert review.task.worktree.tip() == head


def test_a_landed_review_is_compared_on_its_branch_alone_and_covers_nothing_more(review, repo):
    task = review.do("accept").do("merge").task
    repo.commit({"later.txt": "l"})
    task.worktree.git("switch", "--detach")
    assert review["applicability"] == "landed"
    task.worktree.write({"sneaked.txt": "s"})
    assert task.refusal("merge")["code"] == "review_required"
    assert task.worktree.status() == "?? sneaked.txt"
    task.worktree.commit({"sneaked.txt": "s"})
    assert review["applicability"] == "changed"


FAULTS = {
    "merge_head_moved": lambda task, repo: task.worktree.commit({"b.txt": "b"}),
    "merge_base_moved": lambda task, repo: repo.commit({"b.txt": "b"}),
    "merge_dirty_checkout": lambda task, repo: repo.write({"a.txt": "mine"}),
    "merge_failed": lambda task, repo: repo.write({".git/refs/heads/main.lock": ""}),
}


@pytest.mark.parametrize("code", FAULTS)
def test_a_failed_merge_is_an_action_of_its_own_and_the_review_stays_accepted(review, repo, code):
    FAULTS[code](review.do("accept").task, repo)
    before, body = repo.state(), review.body("merge")
    reply = review.send(body)
    assert (reply.status_code, reply.json()["error"]["code"], reply.json()["state"]) == (
        409,
        code,
        "accepted",
    )
    assert str(repo.path) not in reply.text
    assert (repo.state(), review.actions[-1]["state"], receipts(review)) == (before, "failed", {})
    assert review.send(body).json() == reply.json()


def test_a_conflict_is_named(project, repo, review_of):
    task = project.run("@write README.md ours")
    repo.commit({"README.md": "theirs\n"})
    assert (
        review_of(task.post("reviews", **offer())).do("accept").refusal("merge") == "merge_conflict"
    )


def test_one_landing_puts_the_other_reviews_of_that_base_behind(review, project, review_of):
    other = review_of(project.run(f"@write b.txt b\n{submit()}")).do("accept")
    review.do("accept").do("merge")
    assert (
        other.task.api.refusal("PATCH", other.task.path, {"status": "done"})["code"]
        == "review_required"
    )


@pytest.fixture
def pushed(project, github, review_of):
    task = project.edit(landsBy="pull_request").run(f"@write a.txt one\n{submit()}")
    return review_of(task.post("pull-request"))


def test_a_pull_request_merges_only_at_the_accepted_head(pushed, github, origin):
    task, target = pushed.task, origin.bare.tip("main")
    assert task.refusal("pull-request/merge")["code"] == "review_required"
    pushed.do("accept").do("merge")
    assert github.inputs_of("mergePullRequest")[0]["expectedHeadOid"] == task.worktree.tip()
    evidence = receipts(pushed)["landed"]
    assert (evidence["mode"], evidence["prNumber"], evidence["baseBeforeSha"]) == (
        "pull_request",
        1,
        target,
    )
    assert (task["status"], pushed.actions[-1]["state"]) == ("done", "succeeded")


def test_a_push_after_the_last_read_fails_the_merge(pushed, origin):
    origin.gains({"extra.txt": "x"}, pushed.task["branch"])
    assert pushed.do("accept").refusal("merge") == "merge_head_moved"


def test_a_landing_of_another_head_mints_nothing_and_the_task_stays_blocked(pushed, origin, github):
    origin.gains({"extra.txt": "x"}, pushed.do("accept").task["branch"])
    github.merge_on_the_site()
    pull_request_poll.poll()
    assert (receipts(pushed), pushed.task["status"]) == ({}, "in_progress")


def test_an_armed_merge_is_pending_until_the_poll_settles_it(pushed, github):
    github.check("")
    reply = pushed.send(pushed.do("accept").body("merge", auto=True))
    assert (reply.status_code, reply.json()["action"]["state"]) == (202, "pending")
    assert pushed.refusal("merge") == "operation_pending"
    github.check("SUCCESS")
    pull_request_poll.poll()
    assert (pushed.actions[-1]["state"], pushed["applicability"]) == ("succeeded", "landed")


def test_a_new_revision_calls_an_armed_merge_off(pushed, github):
    github.check("")
    pushed.do("accept").do("merge", auto=True).resubmit()
    github.check("SUCCESS")
    assert github.state["pulls"][0]["state"] == "OPEN"
    wait_for(lambda: pushed.history[1]["actions"][-1]["errorCode"] == "merge_failed")


def test_after_a_timeout_a_retry_finds_the_landing_and_does_not_repeat_it(
    pushed, github, monkeypatch
):
    run = gh.run

    def lose_the_answer(*arguments, **options):
        if "mergePullRequest" in options.get("stdin", ""):
            run(*arguments, **options)
            patch.setattr(contract, "SECONDS", 0.001)
        return run(*arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(gh, "run", lose_the_answer)
        assert pushed.do("accept").refusal("merge") == "merge_unverified"
    assert pushed.actions[-1]["state"] == "indeterminate"
    pushed.do("merge")
    assert len(github.inputs_of("mergePullRequest")) == 1
    assert [each["state"] for each in pushed.actions] == ["succeeded"] * 3


def test_someone_elses_push_calls_an_armed_merge_off(pushed, github, origin):
    github.check("")
    pushed.do("accept").do("merge", auto=True)
    origin.gains({"extra.txt": "x"}, pushed.task["branch"])
    pull_request_poll.poll()
    github.check("SUCCESS")
    assert github.state["pulls"][0]["state"] == "OPEN"
    wait_for(lambda: pushed.actions[-1]["errorCode"] == "merge_head_moved")


def test_a_landing_leaves_a_retired_review_satisfied(review, project):
    review.do("accept").task.edit(status="done").post("reclaim")
    other = project.run("@write b.txt b")
    dependent = project.create(dependsOn=[review.task.id, other.id], autoStart=True)
    other.post("merge")
    dependent.began()


def test_asking_again_to_land_a_reclaimed_task_leaves_its_review_landed(review):
    task = review.do("accept").do("merge").task.post("reclaim")
    assert [task.refusal(route)["code"] for route in ("merge", "land")] == ["nothing_to_merge"] * 2
    assert (review["applicability"], task["worktree"]) == ("landed", None)


def test_a_base_that_was_replaced_needs_a_new_revision(review, project, repo):
    review.do("accept")
    repo.git("branch", "-m", "trunk")
    project.edit(baseBranch="trunk")
    assert (review["applicability"], review.task.refusal("merge")["code"]) == (
        "changed",
        "review_required",
    )
