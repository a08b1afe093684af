import socket
import sys

import httpx
import pytest

from services import log, proxy_headers
from services.models import Service
from tasks.models import ToolCall
from tests.support import dev_server
from tests.support.api import TaskHandle, tool
from tests.support.waiting import is_gone, wait_for, working_in


@pytest.fixture
def task(project):
    return project.edit(devCommand=dev_server.COMMAND).run("@write README.md Mine")


def page_at(port):
    return httpx.get(f"http://127.0.0.1:{port}/").text


def test_each_place_serves_its_own_files_on_its_own_stable_port(task, project, api):
    checkout = TaskHandle(api, 0)
    checkout.path = project.path
    ours, theirs = task.serving(), checkout.serving()
    assert (page_at(ours["port"]), page_at(theirs["port"])) == (
        "<h1>Mine\n</h1>",
        "<h1># Sample\n</h1>",
    )
    assert (ours["port"], ours["url"]) == (
        task["port"],
        f"http://task-{task.id}.localhost:{task['port']}/",
    )
    task.send("@say A turn comes and goes").settled()
    first = Service.objects.get(task=task.id).owner.processes()
    assert task.post("services/dev/restart").service(listening=True)["port"] == ours["port"]
    assert first
    assert not first & Service.objects.get(task=task.id).owner.processes()
    task.post("services/dev/stop")
    wait_for(lambda: not Service.objects.get(task=task.id).owner.processes())


def test_a_log_is_live_coloured_and_bounded_and_the_exit_status_is_kept(task, project):
    project.edit(
        testCommand=(
            "[ -t 1 ] && printf '\\e[31mred\\n'; until [ -e go ]; do sleep 0.05; done; seq "
            "400000; exit 3"
        )
    )
    task.post("services/test/start")
    wait_for(lambda: task.get("services/test/log")["log"] == "\x1b[31mred\r\n")
    task.worktree.write({"go": ""})
    assert task.service("test", state="exited")["exitStatus"] == 3
    text = task.get("services/test/log")["log"]
    assert (len(text) <= log.MOST_BYTES, text[-8:]) == (True, "400000\r\n")


def test_a_taken_port_is_a_readable_error_and_is_not_tried_again(task):
    with socket.create_server(("127.0.0.1", task["port"])):
        failed = task.post("services/dev/start").service(state="failed")
    assert failed["error"].startswith(f"Something else is using port {task['port']}.")
    assert Service.objects.get().run == 1


def test_a_server_that_ignores_the_port_is_found_where_it_listens(task, project):
    project.edit(devCommand=f"{dev_server.COMMAND} 0")
    port = task.serving()["port"]
    assert (port == task["port"], page_at(port)) == (False, "<h1>Mine\n</h1>")


def test_what_cannot_start_says_why(project):
    assert project.run().refusal("services/dev/start")["code"] == "no_command"
    assert (
        project.edit(devCommand="true").create().refusal("services/dev/start")["code"]
        == "no_worktree"
    )


@pytest.mark.parametrize("removal", ["delete", "reclaim"])
def test_a_service_and_its_daemons_go_with_the_worktree(project, removal):
    task = project.edit(devCommand=f"setsid sleep 300 & {dev_server.COMMAND}").run()
    task.serving()
    owner = Service.objects.get().owner
    task.delete() if removal == "delete" else task.post("reclaim")
    assert (owner.processes(), Service.objects.count()) == (set(), 0)


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_an_agent_exposes_a_server_that_outlives_its_turn(project, model, agent):
    task = project.start(
        tool("expose_service", name="web", command=dev_server.COMMAND), agent=agent
    )
    service = task.settled().service("web", listening=True)
    assert (page_at(service["port"]), service["visibility"]) == ("<h1># Sample\n</h1>", "private")


def test_an_agent_hears_why_its_server_did_not_start(project, monkeypatch):
    monkeypatch.setattr("services.tools._START_SECONDS", 40)
    project.run(tool("expose_service", name="web", command="echo no such module; exit 3"))
    call = ToolCall.objects.get()
    assert call.state == "failed"
    assert call.output.endswith("It did not keep running. Exited with status 3\nno such module")


def test_a_service_gets_frames_from_our_pages_alone(settings):
    settings.PUBLIC_URL = "https://orch.example.test"
    sent = [(b"X-Frame-Options", b"DENY"), (b"Content-Security-Policy", b"frame-ancestors 'none'")]
    ours = (b"content-security-policy", b"frame-ancestors 'self' https://orch.example.test")
    assert proxy_headers.for_visitor(sent, b"https://t1-dev--orch.example.test", 1) == [ours] * 2


def test_exposing_runs_nothing_in_plan_mode_or_when_denied(project):
    call = tool("expose_service", name="web", command="touch ran")
    project.run(call, permissionMode="plan")
    denied = project.start(call, permissionMode="ask")
    denied.asking()
    denied.post("answer", text="deny").settled()
    assert not Service.objects.exists()


def test_an_agent_that_changes_a_shared_service_makes_it_private_again(project):
    task = project.run(tool("expose_service", name="web", command="sleep 300"))
    task.post("services/web/share", visibility="public")
    task.send(tool("expose_service", name="web", command="sleep 301")).settled()
    assert task.service("web")["visibility"] == "private"


def test_idleness_counts_work_but_not_a_dev_server_or_a_question(task, project, api, home):
    def idle():
        return api.call("GET", "/api/instance/idle")

    home.presence_file.unlink(missing_ok=True)
    task.serving()
    project.start("@ask Well?").asking()
    project.create(startAt="2099-01-01T00:00:00Z")
    assert [idle()[key] for key in ("idle", "runningServices", "wakeAt")] == [
        True,
        1,
        "2099-01-01T00:00:00Z",
    ]
    task.send("@sleep 300")
    assert [idle()[key] for key in ("idle", "runningTurns")] == [False, 1]


def test_stop_ends_a_server_that_clears_its_environment(project):
    task = project.edit(devCommand="exec env -i sleep 300").run()
    task.post("services/dev/start")
    [process] = working_in(task.worktree.path, "sleep")
    task.post("services/dev/stop")
    wait_for(lambda: is_gone(process))


def test_a_test_command_that_prompts_fails(project):
    task = project.edit(testCommand="read -p 'Go on? ' answer").run()
    assert task.post("services/test/start").service("test", state="exited")["exitStatus"] == 1


def test_a_server_reads_from_its_terminal_and_a_signal_shows_in_its_status(project):
    task = project.edit(devCommand="[ -t 0 ] && stty size && kill -KILL $PPID").run()
    assert task.post("services/dev/start").service(state="exited")["exitStatus"] == 137
    assert task.get("services/dev/log")["log"] == "40 120\r\n"


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux lets it give up the terminal.")
def test_a_test_command_that_prompts_on_the_terminal_itself_fails(project):
    task = project.edit(testCommand="read password < /dev/tty").run()
    assert task.post("services/test/start").service("test", state="exited")["exitStatus"] == 1


def test_a_second_server_gets_a_port_of_its_own(project):
    task = project.edit(devCommand=dev_server.COMMAND).run()
    own = task.serving()["port"]
    task.send(tool("expose_service", name="second", command=dev_server.COMMAND))
    assert task.service("second", listening=True)["port"] != own


def test_a_named_port_is_shown_only_while_something_listens_there(project):
    with socket.create_server(("127.0.0.1", 0)) as server:
        script = tool("expose_service", name="mine", port=server.getsockname()[1])
        task = project.run(script)
        task.service("mine", listening=True)
    task.service("mine", state="stopped")
    assert task.send(script).settled().messages("tool")[-1]["tool"]["state"] == "failed"


def test_they_can_be_switched_off(project, settings):
    task = project.edit(devCommand="sleep 300").run()
    task.post("services/dev/start").service(state="running")
    settings.SERVICES = False
    wait_for(lambda: Service.objects.get().state == "stopped")
    assert task.refusal("services/dev/start")["code"] == "services_off"
    task.send(tool("expose_service", name="dev")).settled()
    assert "no tool expose_service is offered" in task.texts("assistant")[-1]


def test_in_ask_mode_a_server_starts_only_once_it_is_allowed(project):
    exposing = tool("expose_service", name="web", command=dev_server.COMMAND)
    task = project.start(exposing, permissionMode="ask")
    assert task.asking()["card"]["use"]["detail"] == dev_server.COMMAND
    assert not Service.objects.exists()
    task.post("answer", text="allow").service("web", listening=True)
