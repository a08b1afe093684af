import os
from datetime import timedelta

import pytest
from django.utils import timezone

from landing import pull_request_poll
from landing.models import ForgeOutage, PullRequest
from tasks.models import Task
from tests.support.repos import Repo
from tests.support.waiting import wait_for


@pytest.fixture
def task(github, project):
    return project.run("@write a.txt one").post("pull-request")


def pull(task):
    return task.get("pull-request")["pullRequest"]


@pytest.mark.parametrize(
    "settings_there",
    [
        {},
        {"remote.pushDefault": "origin"},
        {"branch.main.remote": "origin", "remote.upstream.gh-resolved": "base"},
    ],
)
def test_a_fork_takes_the_push(github, project, repo, origin, settings_there):
    repo.git("clone", "--bare", ".", fork := str(repo.path.parent / "fork.git"))
    repo.git("remote", "rename", "origin", "upstream")
    repo.git("remote", "add", "origin", "https://github.invalid/me/app.git")
    repo.git("config", f"url.{fork}.insteadOf", "https://github.invalid/me/app.git")
    repo.git("fetch", "origin")
    for name, value in settings_there.items():
        repo.git("config", name, value)
    github.set(fork=fork)
    task = project.run("@write a.txt one").post("pull-request")
    assert github.inputs_of("createPullRequest")[0]["headRefName"] == f"me:{task['branch']}"
    assert Repo(fork).git("show", f"{task['branch']}:a.txt") == "one"
    assert origin.bare.git("branch", "--format=%(refname:short)") == "main"
    github.merge_on_the_site()
    assert task.post("pull-request/refresh")["status"] == "done"


def test_an_ssh_alias_and_forced_colour_do_not_matter(github, project, repo, api, tmp_path):
    (tmp_path / "ssh").write_text("Host work\n  HostName github.invalid\n")
    repo.git("config", "core.sshCommand", f"ssh -F {tmp_path}/ssh")
    repo.git("remote", "set-url", "origin", "git@work:team/app.git")
    os.environ["CLICOLOR_FORCE"] = "1"
    url = github.add_issue("One")
    assert api.call("POST", f"{project.path}/tasks", {"issue": url})["title"] == "One"


def test_a_local_mirror_needs_gh_repo(github, project, repo, origin, api):
    repo.git("remote", "set-url", "origin", str(origin.bare.path))
    assert api.refusal("GET", f"{project.path}/issues")["code"] == "no_forge"
    os.environ["GH_REPO"] = "github.invalid/team/app"
    assert api.call("GET", f"{project.path}/issues") == {"issues": []}


def test_a_token_that_may_not_read_checks_still_follows_the_rest(task, github):
    github.set(may_not_read_checks=True)
    github.review("writer", "approved")
    pull_request_poll.poll()
    assert ("checks" in pull(task)["note"], pull(task)["reviewDecision"]) == (True, "approved")


def test_a_failed_jobs_log_is_sent_while_others_run(task, github):
    github.report("tests", "failed")
    github.report("slow", "pending")
    assert "FAILED ``` in job 1" in task.post("pull-request/fix-ci").settled().texts("user")[-1]


@pytest.mark.parametrize(("trouble", "minutes"), [("down", 1), ("rate_limited", 20)])
def test_an_outage_is_one_item_and_a_back_off(task, github, trouble, minutes):
    github.set(trouble=trouble, calls=[])
    for _ in range(3):
        pull_request_poll.poll()
    assert (len(github.state["calls"]), pull(task)["state"]) == (1, "open")
    assert task["attention"].count("forge_unavailable") == 1
    left = ForgeOutage.objects.get().retry_at - timezone.now()
    assert timedelta(minutes=minutes - 1) < left <= timedelta(minutes=minutes)
    github.set(trouble=None)
    ForgeOutage.objects.update(retry_at=timezone.now())
    pull_request_poll.poll()
    assert "forge_unavailable" not in task["attention"]


def test_an_outage_leaves_a_way_out_of_a_merge_that_is_under_way(task, github):
    github.require_merge_queue()
    task.post("pull-request/merge")
    github.set(trouble="down")
    assert "Stop following" in task.api.refusal("DELETE", task.path)["message"]
    assert "may still merge" in task.post("pull-request/forget").texts("notice")[-1]
    task.delete()


def test_twenty_pull_requests_cost_one_request(task, github):
    row = PullRequest.objects.get()
    for _ in range(19):
        row.pk, row.url = (
            None,
            f"{row.url.rpartition('/')[0]}/{github.propose(task['branch'], 'A')}",
        )
        row.task_id = task.api.call(
            "POST", f"/api/projects/{task['projectId']}/tasks", {"title": "A"}
        )["id"]
        row.save()
    github.set(calls=[])
    pull_request_poll.poll()
    assert (len(github.state["calls"]), PullRequest.objects.filter(read_at=None).count()) == (1, 0)


def test_a_repair_that_fails_our_own_check_is_not_pushed(task, github, project, repairs):
    project.edit(checkCommand="test ! -e b.txt", checkAfterTurn=True)
    first = pull(task.post("pull-request/keep-green", on=True))["head"]
    github.review("writer", "commented", "Please add b")
    pull_request_poll.poll()
    wait_for(lambda: not pull(task)["keepsGreen"], "it to stop", timeout=90)
    assert github.origin.bare.tip(task["branch"]) == first
    assert "not passed" in task.texts("notice")[-1]


def test_pulling_all_that_is_new_leaves_nothing_to_push(task, github):
    theirs = github.origin.gains({"b.txt": "b"}, task["branch"])
    task.post("pull-request/refresh").post("pull-request/pull")
    assert (pull(task)["head"], pull(task)["note"]) == (theirs, "")
    assert task.post("pull-request/merge")["status"] == "done"


def test_a_repair_never_takes_the_persons_edits_along(task, github, repairs):
    first = pull(task.with_change(files=1).post("pull-request/keep-green", on=True))["head"]
    task.worktree.write({"mine.txt": "not ready"})
    github.set(may_not_push=True)  # so only the review itself shows who has write access
    github.review("writer", "commented", "Please add b")
    pull_request_poll.poll()
    wait_for(lambda: not pull(task)["keepsGreen"], "it to stop")
    assert "not the repair’s" in task.texts("notice")[-1]
    assert github.origin.bare.tip(task["branch"]) == first


def test_a_repair_opens_no_pull_request_in_place_of_a_closed_one(task, github, repairs):
    github.review("writer", "commented", "Please add b")
    pull_request_poll.poll()
    github.edit_on_the_site(state="CLOSED")
    task.post("pull-request/keep-green", on=True)
    wait_for(lambda: not pull(task)["keepsGreen"], "it to stop")
    assert (len(github.state["pulls"]), pull(task)["state"]) == (1, "closed")


def test_pulled_commits_outlast_a_rewind_and_bring_no_trusted_settings(task, github, project):
    project.edit(trusted=True)
    task.send("@write bad.txt x").settled()
    github.origin.gains({".claude/settings.json": "{}"}, task["branch"])
    task.post("pull-request/pull").rewind(1)
    assert set(task.changed) == {"a.txt", ".claude/settings.json"}
    assert not Task.objects.get(pk=task.id).checkout.is_trusted


def test_an_enterprise_token_goes_only_to_the_host_that_is_named_for_it(task, github):
    os.environ["GH_ENTERPRISE_TOKEN"] = "for-another-host"
    assert pull(task.post("pull-request/refresh"))["state"] == "open"
