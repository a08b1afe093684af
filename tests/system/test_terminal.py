import json
import subprocess

import psutil
import pytest
from websockets.exceptions import InvalidStatus

from tests.support import dev_server
from tests.support.waiting import is_gone, wait_for


class Shell:
    def __init__(self, instance, task):
        query = f"project={task['projectId']}&task={task.id}&rows=24&columns=80"
        self.socket = instance.socket(f"/terminal?{query}", instance.logged_in())
        self.position = json.loads(self.socket.recv(30))["start"]

    def read_until(self, text=None, position=None):
        tail = b""
        while (text.encode() not in tail) if text else self.position < position:
            if isinstance(data := self.socket.recv(30), bytes):
                tail, self.position = tail[-200:] + data, self.position + len(data)
                self.socket.send(json.dumps({"shown": self.position}))

    def run(self, command):
        self.socket.send(f"{command}; echo DO''NE\n".encode())
        self.read_until("DONE")


def working_in(folder):
    """But for git, with which the worker reads the diff after each turn."""
    everyone = (each for each in psutil.process_iter(["cwd", "name"]) if each.info["name"] != "git")
    return [each for each in everyone if each.info["cwd"] == folder and not is_gone(each)]


def test_a_socket_needs_a_login_and_our_origin_and_a_flood_keeps_memory_flat(running, repo):
    task, client = running.add_project(repo).run(), running.logged_in()
    for cookies, origin in ((None, ""), (client, "http://127.0.0.1:1"), (client, None)):
        for path in ("/terminal?project=1&rows=9&columns=9", "/service-log?service=1"):
            with pytest.raises(InvalidStatus, match="403"):
                running.socket(path, cookies, origin)

    shell, web = Shell(running, task), running.child("web")
    shell.run("yes | head -c 2000000")
    before = web.memory_info().rss
    shell.socket.send(b"yes $(printf %01000d 0)\n")
    shell.read_until(position=shell.position + 30 * 2**20)
    assert (task["running"], web.memory_info().rss - before < 10 * 2**20) == (False, True)
    shell.socket.send(b"\x03")
    interrupted_at = shell.position
    shell.run("true")
    assert shell.position - interrupted_at < 2**20


def test_shells_and_services_end_with_their_owner_and_a_dev_server_comes_back(instance, repo):
    project = instance.start().add_project(
        repo, devCommand=f"setsid sleep 300 & {dev_server.COMMAND}"
    )
    kept, doomed = project.run(), project.run()
    for task in (kept, doomed):
        task.serving()
        Shell(instance, task).run("(setsid sleep 300 &)")
    running = working_in(doomed["worktree"])
    doomed.delete()
    assert (len(running) >= 4, all(map(is_gone, running))) == (True, True)

    folder, port = kept["worktree"], kept["port"]
    orphans = working_in(folder)
    with subprocess.Popen(["sleep", "300"], cwd=folder) as bystander:
        instance.kill_everything()
        instance.start()
        assert (all(map(is_gone, orphans)), bystander.poll()) == (True, None)
        bystander.kill()
    wait_for(lambda: len(working_in(folder)) >= 2)
    assert kept.service(listening=True)["port"] == port
    instance.stop()
    assert working_in(folder) == []
