from django.conf import settings

from landing import pull_request_poll
from landing.models import PullRequest
from orchestrator.core import secret_files
from projects.forges.gitea.client import Client
from projects.models import ForgeAccount


def test_a_token_is_tried_first_and_reaches_no_answer_and_no_agent(
    gitea, project, api, closed_port
):
    url, token = gitea.server.url, gitea.server.token
    for site, code in ((url, "token_refused"), (f"http://127.0.0.1:{closed_port}", "unreachable")):
        body = {"kind": "gitea", "url": site, "token": "wrong"}
        assert api.refusal("POST", "/api/forges", body)["code"] == f"forge_{code}"
    listed = api.request("GET", "/api/forges").text
    assert (url in listed, token in listed) == (True, False)
    files = [
        each for each in settings.HOME.path.rglob("*") if each.is_file() and each.stat().st_size
    ]
    [kept] = [
        each for each in files if each.stat().st_size < 99 and token in each.read_text("latin1")
    ]
    task = project.run(f"@run env > seen; cat {kept} >> seen; true")
    assert token not in task.worktree.read("seen")


def test_a_refused_token_is_one_item_until_it_is_replaced(gitea, project, api, browser_client):
    tasks = [project.run(f"@write {name} x").post("pull-request") for name in "ab"]
    secret_files.store(ForgeAccount.objects.get().token_name, "revoked")
    pull_request_poll.poll()
    assert browser_client.get("/work").text.count("Try now") == 1
    assert tasks[0].edit(status="cancelled")["status"] == "cancelled"
    api.call(
        "POST",
        "/api/forges",
        {"kind": "gitea", "url": gitea.server.url, "token": gitea.server.token},
    )
    assert "forge_unavailable" not in tasks[1].post("pull-request/refresh")["attention"]


def test_a_fork_takes_the_push_and_the_pull_request_opens_upstream(gitea, project, repo):
    fork = gitea.call("me", "POST", "/forks", name=gitea.url.rpartition("/")[2])
    gitea.call("team", "PUT", "/collaborators/me", permission="read")
    repo.git("remote", "rename", "origin", "upstream")
    repo.git("remote", "add", "origin", fork["clone_url"])
    task = project.run("@write a.txt one").post("pull-request")
    assert gitea.latest["head"]["repo"]["full_name"] == fork["full_name"]
    assert task["branch"] not in repo.git("ls-remote", "--heads", "upstream")


def test_quiet_pull_requests_cost_a_few_requests_together(gitea, project, monkeypatch):
    for name in "abcde":
        project.with_work({name: "x"}).post("pull-request")
    pull_request_poll.poll()
    asked, request = [], Client._request
    monkeypatch.setattr(Client, "_request", lambda *a, **k: asked.append(a[2]) or request(*a, **k))
    pull_request_poll.poll()
    assert PullRequest.objects.filter(read_at=None).count() == 0
    assert len(asked) <= 7, asked  # two pages, the checks of three, and the reviews of one


def test_merge_when_ready_waits_for_a_first_check_and_for_an_objection_to_end(gitea, project):
    task = project.run("@write a.txt one").post("pull-request")
    assert task.post("pull-request/merge", auto=True)["status"] == "in_progress"
    gitea.report("tests", "passed")
    gitea.review("writer", "changes_requested", "No")
    assert task.post("pull-request/refresh")["status"] == "in_progress"
    gitea.review("writer", "approved")
    assert task.post("pull-request/refresh")["status"] == "done"
