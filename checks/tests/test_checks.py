import pytest

from orchestrator.core.processes import Owner
from projects import check_suggestion
from projects.models import Project
from tests.support.landing_queue import check
from tests.support.waiting import wait_for


def test_it_runs_on_the_exact_files_in_a_prepared_worktree_that_then_goes(project, repo, home):
    repo.commit({".gitignore": ".env\nbuilt\nstray\n"})
    repo.write({".env": "SECRET\n"})
    task = project.run("@write a.txt uncommitted\n@write stray x")
    assert task.refusal("checks")["code"] == "no_check_command"
    command = "cat a.txt .env built; test ! -e stray; touch litter; sleep 300 &"
    project.edit(setupCommand="echo set up > built", checkCommand=command)
    run = check(task).ended("passed")
    assert (run["log"], run["tree"]) == ("uncommitted\nSECRET\nset up\n", task.get("diff")["tree"])
    assert (task.changed, list(home.checks.iterdir())) == ({"a.txt": "added"}, [])
    assert len(repo.git("worktree", "list").splitlines()) == 2
    assert Owner(home, f"check-{run['id']}").processes() == set()


@pytest.mark.parametrize(
    ("values", "ending"),
    [
        ({"check_command": "echo no; exit 3"}, "The check exited with status 3."),
        ({"check_command": "false | cat"}, "The check exited with status 1."),
        ({"setup_command": "false"}, "The setup command exited with status 1."),
        ({"check_minutes": 0}, "did not finish within the time limit"),
    ],
)
def test_a_failure_says_why(project, values, ending):
    task = project.run("@write a.txt one")
    Project.objects.update(**{"check_command": "true", **values})
    assert ending in check(task).ended("failed")["ending"]


def test_runs_wait_for_the_cap_show_their_output_and_can_be_stopped(project, settings):
    settings.MAX_CHECKS = 1
    project.edit(checkCommand="echo so far; sleep 300")
    one, other = project.run("@write a.txt 1"), project.run("@write a.txt 2")
    first, second = check(one), check(other)
    wait_for(lambda: first["log"] == "so far\n")
    assert (check(one)["id"], second["state"]) == (first["id"], "waiting")
    first.post("stop")
    first.ended("stopped")
    wait_for(lambda: second["log"])


def test_a_result_is_shown_only_for_its_own_tree_and_command(project, browser_client):
    def is_verified():
        return "Verified" in browser_client.get(f"/tasks/{task.id}/files").text

    task = project.edit(checkCommand="true").run("@write a.txt one")
    check(task).ended("passed")
    assert is_verified()
    project.edit(checkCommand="false")
    assert not is_verified()
    project.edit(checkCommand="true")
    task.worktree.write({"a.txt": "two"})
    assert not is_verified()


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({"package.json": '{"scripts": {"test": "vitest"}}'}, "npm test"),
        ({"package.json": '{"scripts": {"test": "echo Error"}}'}, ""),
        ({"Makefile": "all:\r\ntest: all\r\n", "go.mod": ""}, "make test"),
    ],
)
def test_a_command_is_suggested_but_never_set(api, repo, files, command):
    repo.commit(files)
    assert check_suggestion.suggest(repo.path) == command
    assert api.call("GET", api.add_project(repo).path)["checkCommand"] == ""
