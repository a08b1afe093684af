import json
import os
import subprocess

import pytest


@pytest.fixture
def shell(running, repo):
    def run(*arguments, status=0, stdin="", **env):
        done = subprocess.run(
            [*running.command, *map(str, arguments)],
            env=os.environ | running.env | env,
            cwd=repo.path,
            input=stdin,
            capture_output=True,
            text=True,
            timeout=90,
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout if status in (0, 4) else done.stderr

    return run


def test_a_task_goes_from_a_prompt_to_landed(shell, running, repo):
    assert "is in no project" in shell("run", "Hello", status=1)
    running.add_project(repo, checkCommand="test -e a.txt", checkAfterTurn=True)
    assert "is in no project" in shell("run", "--project", "mistyped", "Hello", status=1)
    script = "@ask Which? | Red | Blue\r\n@write a.txt é\r\n@say All \x1b[2Jdone"
    number = json.loads(shell("run", "--json", stdin=script))["id"]
    assert "? Which? | Red | Blue" in shell("wait", number, status=4)
    assert f"{number}  question" in shell("inbox")
    followed = shell("answer", f"#{number}", "Blue", "--wait")
    assert ("done\n" in followed, "check passed" in followed, "\x1b" in followed) == (
        True,
        True,
        False,
    )
    assert "+é\n" in shell("diff", number)
    assert "> @ask Which?" in shell("show", number)
    shell("send", number, "--wait", "@fail 500", status=1)
    shell("send", number, "@sleep 300")
    assert json.loads(shell("stop", number, "--json"))["running"] is False
    shell("land", number, "--tree", "0" * 40, status=1)
    assert "has landed on main" in shell("land", number)
    assert (repo.read("a.txt"), shell("ls"), "done" in shell("ls", "--all")) == ("é\n", "", True)


def test_each_trouble_has_its_exit_status(shell, running, closed_port, tmp_path):
    assert "not running" in shell("ls", status=3, ORCH_HOME=str(tmp_path / "none"))
    shell("ls", status=3, ORCH_URL=f"http://127.0.0.1:{closed_port}", ORCH_TOKEN="any")
    assert "not known" in shell("ls", status=1, ORCH_URL=running.url, ORCH_TOKEN="wrong")
    assert "ORCH_TOKEN" in shell("ls", status=2, ORCH_URL=running.url)
    shell("show", "one", status=2)
    shell("show", 99999, status=1)
    listed = shell("--help")
    assert ("inbox" in listed, "makemigrations" in listed) == (True, False)
