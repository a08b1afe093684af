import re
import socket
import sqlite3
import stat
from contextlib import closing

import httpx
import psutil
import pytest
from django.urls import get_resolver
from websockets.exceptions import InvalidStatus

from hosting.asgi import SOCKETS
from tests.support.waiting import is_gone, wait_for

HOLD = "@run touch started; until [ -e go ]; do sleep 0.05; done\n@say Survived"


def test_it_starts_closed_to_everyone_else(new_instance):
    instance = new_instance
    instance.home.mkdir(mode=0o755)
    instance.start()
    sockets = psutil.Process(instance.process.pid).net_connections()
    assert [each.laddr.ip for each in sockets if each.status == "LISTEN"] == ["127.0.0.1"]
    assert stat.S_IMODE(instance.home.stat().st_mode) == 0o700
    assert stat.S_IMODE((instance.home / "secret-key").stat().st_mode) == 0o600
    assert instance.errors.read_text() == ""


def test_every_route_stream_and_socket_needs_a_login(running):
    paths = {*every_path(), "/stream", "/api/events"}
    with httpx.Client(base_url=running.url, headers={"Accept": "text/event-stream"}) as stranger:
        open_paths = {
            path
            for path in paths
            for method in ("GET", "POST")
            if stranger.request(method, path).status_code != 401
        }
    assert len(paths) > 200
    assert open_paths == {"/health"}  # /login is open too, and answers 401 to no secret
    for path in (*SOCKETS, "stream"):
        with pytest.raises(InvalidStatus, match="403"):
            running.socket(f"/{path}")


def every_path(patterns=None, prefix="/"):
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        path = prefix + re.sub("<[^>]+>", "1", str(pattern.pattern))
        yield from (
            every_path(pattern.url_patterns, path) if hasattr(pattern, "url_patterns") else [path]
        )


def test_the_browser_is_opened_on_a_link_that_works_once(instance, tmp_path):
    opener, opened = tmp_path / "opener", tmp_path / "opened"
    opener.write_text(f'#!/bin/sh\necho "$1" > {opened}.new && mv {opened}.new {opened}\n')
    opener.chmod(0o755)
    instance.env["BROWSER"] = str(opener)
    instance.start(browser=True)
    wait_for(opened.exists)
    for link in (opened.read_text(), instance.run("login_link").stdout):
        assert [httpx.get(link.strip()).status_code for _ in range(2)] == [302, 401]
    assert [httpx.get(instance.login_url).status_code for _ in range(2)] == [302, 302]


def test_a_login_outlives_a_restart_and_the_old_link_does_not(instance):
    old_link = instance.start().login_url
    with httpx.Client() as browser:
        browser.get(old_link)
        instance.stop()
        instance.start()
        assert browser.get(f"{instance.url}/settings").status_code == 200
    assert httpx.get(old_link).status_code == 401


def assert_one_sentence(result, words):
    assert (result.returncode, result.stdout) == (1, "")
    assert words in result.stderr
    assert len(result.stderr.splitlines()) == 1


def test_a_taken_port_gets_one_sentence(instance):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert_one_sentence(
            instance.run("serve", "--port", str(port)), f"Port {port} is already in use"
        )


def test_nobody_else_can_answer_a_browser_at_the_other_loopback_address(instance, running):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        assert_one_sentence(
            instance.run("serve", "--host", "::1", "--port", port), "already in use"
        )
    with pytest.raises(OSError, match="in use"):
        socket.create_server(("::1", running.port), family=socket.AF_INET6)


def test_a_data_folder_in_use_gets_one_sentence_and_its_server_goes_on(running):
    web = running.child("web")
    assert_one_sentence(running.run("serve", "--port", "0"), "Another Orchestrator is using")
    assert not is_gone(web)


@pytest.mark.parametrize(
    ("variable", "value", "words"),
    [
        ("ORCH_MAX_TURNS", "many", "ORCH_MAX_TURNS must be"),
        ("ORCH_HOME", "~", "a folder of its own"),
    ],
)
def test_a_bad_variable_gets_one_sentence(instance, variable, value, words):
    instance.env[variable] = value
    assert_one_sentence(instance.run("serve", "--port", "0"), words)


def test_ctrl_c_leaves_nothing_running(instance, repo):
    project = instance.start().add_project(repo)
    for agent in ("claude", "codex", "demo"):
        project.start(HOLD, agent=agent).wrote("started")
    family = psutil.Process(instance.process.pid).children(recursive=True)
    instance.stop()
    assert instance.process.returncode == 0
    assert len(family) > 5
    assert [each for each in family if not is_gone(each)] == []
    assert instance.errors.read_text() == ""


def test_a_web_process_that_is_told_to_stop_first_answers_what_it_was_asked(instance, repo):
    task = instance.start().add_project(repo).loosen(sandbox=False).run("@write a.txt a")
    web = instance.child("web")
    repo.hook("commit-msg", f"kill -TERM {web.pid}")
    task.post("merge")
    wait_for(lambda: is_gone(web))
    assert repo.read("a.txt") == "a\n"
    assert "Traceback" not in instance.errors.read_text()


def test_the_children_end_when_the_supervisor_is_killed(instance):
    children = [instance.start().child("web"), instance.child("worker")]
    instance.process.kill()
    wait_for(lambda: all(map(is_gone, children)))


def test_a_killed_web_process_comes_back_and_the_turn_never_notices(running, repo):
    task = running.add_project(repo).start(HOLD, agent="claude").wrote("started")
    worktree, web = task.worktree, running.child("web")
    web.kill()
    wait_for(lambda: is_gone(web))
    worktree.write({"go": ""})
    assert (task.settled().outcomes, task.texts("assistant")) == (["ok"], ["Survived"])


def test_a_killed_worker_comes_back_and_its_agent_does_not_linger(running, repo):
    task = running.add_project(repo).start(HOLD, agent="claude").wrote("started")
    worker = running.child("worker")
    agents = worker.children(recursive=True)
    worker.kill()
    assert task.settled().outcomes == ["interrupted", "ok"]
    assert [each for each in agents if not is_gone(each)] == []


def test_a_merge_cut_off_after_the_base_moved_is_recorded_once(running, repo):
    task = running.add_project(repo).run("@write a.txt a")
    repo.hook("post-merge", f"kill -9 {running.child('web').pid}")
    with pytest.raises(httpx.TransportError):
        task.post("merge")
    assert task["status"] == "done"
    assert len([text for text in task.texts("notice") if text.startswith("Merged")]) == 1
    assert repo.git("rev-list", "--merges", "--count", "main") == "1"


def test_a_tasks_py_in_the_starting_folder_shadows_nothing(instance, repo):
    (instance.errors.parent / "tasks.py").write_text("raise SystemExit('shadowed')")
    assert instance.start().add_project(repo).run().outcomes == ["ok"]


def test_the_database_is_backed_up_before_a_migration(instance):
    token = instance.token
    assert instance.run("migrate", "sessions", "zero").returncode == 0
    instance.start()
    [backup] = (instance.home / "backups").iterdir()
    with closing(sqlite3.connect(backup)) as copy:
        assert copy.execute("SELECT kind FROM core_credential").fetchall() == [("api_token",)]
    assert token.startswith("orch_")
    assert instance.call("GET", "/api/projects") == {"projects": []}


def test_a_start_lets_the_migration_of_a_killed_one_finish(new_instance):
    instance = new_instance
    killed = instance.launch()
    wait_for(instance.database.has_tables)
    killed.kill()
    killed.wait()
    assert instance.start().call("GET", "/api/projects") == {"projects": []}
    assert not (instance.home / "backups").exists()  # as a second migration would have made
    killed.stdout.close()


def test_a_migration_that_fails_names_its_cause_and_starts_nothing(instance):
    instance.query("DELETE FROM django_migrations WHERE app = 'sessions'")
    result = instance.run("serve", "--port", "0")
    assert (result.returncode, result.stdout) == (1, "")
    assert '"django_session" already exists' in result.stderr
    assert result.stderr.endswith("The database could not be upgraded. The cause is above.\n")


def test_the_demo_leaves_nothing_behind(new_instance, tmp_path):
    instance = new_instance
    (tmp_path / "scratch").mkdir()
    instance.env["TMPDIR"] = str(tmp_path / "scratch")
    instance.start("--demo")
    assert list((tmp_path / "scratch").iterdir())
    instance.stop()
    assert not list((tmp_path / "scratch").iterdir())
    assert not instance.home.exists()
