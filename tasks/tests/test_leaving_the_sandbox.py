"""What the person can do when the sandbox refuses something, or cannot run."""

import os
import shlex

import pytest

from hosting import doctor
from orchestrator.core.sandbox import bubblewrap
from tests.support import landing_queue
from tests.support.api import tool
from tests.support.instance import MANAGE
from tests.support.repos import Repo
from tests.support.reviews import Review, submit
from tests.support.waiting import is_gone, working_in


@pytest.fixture
def wanted(scratch_env):
    return scratch_env / ".tool"


def settings_of(project):
    return project.api.call("GET", project.path)


def test_a_path_that_is_allowed_from_a_card_stays_allowed(project, browser_client, wanted):
    def asking(name):
        command = f"touch {wanted}/{name}; touch ~/{name} || true"
        return tool("run_outside_sandbox", command=command, reason="Its cache", path="~/.tool/a")

    task = project.start(f"{asking('one')}\n{asking('two')}")
    card = task.asking()
    assert card["card"]["denial"] == {"path": str(wanted), "access": "write"}
    browser_client.post(f"/messages/{card['id']}/answer", {"verdict": "path"})
    task.settled().send(f"@run touch {wanted}/three").settled()
    assert sorted(each.name for each in wanted.iterdir()) == ["one", "three", "two"]
    assert not (wanted.parent / "one").exists()
    assert (len(task.messages("card")), settings_of(project)["sandboxWritable"]) == (1, str(wanted))


def test_a_denied_command_does_not_run(project, wanted):
    task = project.start(tool("run_outside_sandbox", command=f"mkdir {wanted}", reason="Why not"))
    task.asking()
    task.post("answer", text="Use the worktree").settled()
    assert not wanted.exists()


def test_stop_ends_a_command_that_runs_outside(project):
    task = project.start(tool("run_outside_sandbox", command="sleep 300", reason="To wait"))
    task.asking()
    [process] = working_in(task.post("answer", text="allow").worktree.path, "sleep")
    assert task.post("stop").settled().outcomes == ["stopped"]
    assert is_gone(process)


@pytest.mark.parametrize("choice", [{"allow_path": "on"}, {}], ids=["allow the path", "once"])
def test_a_setup_and_a_check_that_the_sandbox_fails_say_so(project, browser_client, wanted, choice):
    task = project.edit(setupCommand=f"mkdir -p {wanted}; touch {wanted}/a").run("@write a.txt a")
    assert f"The sandbox did not let it write {wanted}." in task.texts("error")[0]
    assert "Run it outside once" in browser_client.get("/work").text
    browser_client.post(f"/tasks/{task.id}/denied-setup", choice)
    assert task.settled().outcomes == ["failed", "ok"]
    assert settings_of(project)["sandboxWritable"] == (str(wanted) if choice else "")

    Repo(wanted.parent).write({".aws/credentials": ""})
    project.edit(setupCommand="", checkCommand="cat ~/.aws/credentials")
    run = landing_queue.check(task).ended("failed")
    assert f"The sandbox did not let it read {wanted.parent}/.aws." in run["ending"]
    browser_client.post(f"/checks/{run['id']}/denied", choice)
    run.ended("passed")
    landing_queue.check(task).ended("passed" if choice else "failed")


def test_an_ordinary_failure_is_not_blamed_on_the_sandbox(project):
    task = project.edit(setupCommand="echo 'open /etc/hosts: Permission denied'; false").run()
    assert "sandbox" not in task.texts("error")[0]


@pytest.mark.parametrize(
    "looser", [{"sandbox": False}, {"sandboxWritable": "~/a"}, {"sandboxReadable": "~/.ssh"}]
)
def test_only_a_person_loosens_it(api, repo, looser):
    refused = api.refusal("POST", "/api/projects", {"path": str(repo.path), **looser}, 403)
    project = api.add_project(repo)
    assert refused == api.refusal("PATCH", project.path, looser, 403)
    assert refused["code"] == "human_required"
    project.loosen(**looser).edit(**looser)
    project.edit(sandbox=True, sandboxWritable="", sandboxReadable="")


def test_paths_are_taken_as_people_type_them(api, repo, home, scratch_env):
    project = api.add_project(repo).loosen(sandboxWritable="\ufeff ~/é one \r\n\r\n'/opt/two/'\r\n")
    assert settings_of(project)["sandboxWritable"] == f"{scratch_env}/é one\n/opt/two"
    for path, complaint in (("build", "Give the full path"), (f"{home.path}/keys", "out of reach")):
        refused = api.as_the_person("PATCH", project.path, {"sandboxReadable": path})
        assert complaint in refused.json()["error"]["message"]


def test_an_agent_cannot_decide_its_own_review(instance, repo, scratch_env):
    task = instance.start().add_project(repo).run(f"@write a.txt a\n{submit()}")
    review = Review(task, None)
    manage = f"ORCH_HOME={instance.home} {shlex.join(MANAGE)}"
    script = (
        f'curl -sL -c $TMPDIR/jar "$({manage} login_link)"; '
        f"curl -s -b $TMPDIR/jar {instance.url}{review.path} > answer.log"
    )
    assert "login_required" in task.send(f"@run {script}").settled().worktree.read("answer.log")


@pytest.fixture
def no_namespaces(scratch_env):
    """The real bubblewrap, where user namespaces are forbidden as in Docker's default profile."""
    real = bubblewrap.program()
    forbidding = f"{real} --unshare-user --disable-userns --dev-bind / / --"
    Repo(scratch_env).hook("bwrap", f'exec {forbidding} {real} "$@"', "bin")
    os.environ["PATH"] = f"{scratch_env}/bin:{os.environ['PATH']}"


def test_where_it_cannot_run_nothing_runs_until_the_person_says_so(
    no_namespaces, project, api, browser_client
):
    status = api.call("GET", "/api/instance/sandbox")
    assert (status["available"], "namespace" in status["reason"]) == (False, True)
    assert doctor.troubles("Sandbox") == [status["reason"]]
    task = project.edit(setupCommand="touch set-up").run("@run touch ran")
    assert (task.outcomes, task["worktree"]) == (["failed"], None)
    assert "Go on without a sandbox" in browser_client.get(f"/tasks/{task.id}").text
    browser_client.post("/settings/no-sandbox")
    assert task.settled().changed == {"ran": "added"}
    page = browser_client.get(f"/tasks/{task.id}").text
    assert ("No sandbox" in page, "Go on without" in page) == (True, False)


def test_a_sandbox_that_holds_nothing_fails_the_probe(api, scratch_env):
    Repo(scratch_env).hook("bwrap", 'until [ "$1" = -- ]; do shift; done; shift; exec "$@"', "bin")
    os.environ["PATH"] = f"{scratch_env}/bin:{os.environ['PATH']}"
    assert "forbidden write" in api.call("GET", "/api/instance/sandbox")["reason"]
