"""A real `serve`, with its web process and worker, and a script's view of it."""

import json
import os
import pickle
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import httpx
import psutil
from filelock import FileLock
from websockets.sync.client import connect

from orchestrator.core.home import Home
from orchestrator.core.processes import Owner
from tests.support import FIRST_PORT
from tests.support.api import Api
from tests.support.databases import Database
from tests.support.waiting import command_line, wait_for

MANAGE = (sys.executable, str(Path(__file__).parents[2] / "manage.py"))

# Making a client loads the CA certificates, which takes longer than most requests.
_client = httpx.Client(trust_env=False, limits=httpx.Limits(max_keepalive_connections=0))


def scratch_environment(home, machine_env):
    """While it is entered, the process's environment is one built from nothing."""
    identity = "[user]\nname = Test\nemail = test@example.invalid\n"
    # Or each commit would start two more processes, to find that there is nothing to pack.
    (home / ".gitconfig").write_text(f"[maintenance]\nauto = false\n{identity}")
    env = {
        "HOME": str(home),
        "PATH": machine_env["PATH"],
        "LANG": "C.UTF-8",
        "GIT_CONFIG_NOSYSTEM": "1",
    }
    return mock.patch.dict(os.environ, env, clear=True)


@dataclass(frozen=True)
class Template:
    """An empty database and its token. Copying them saves the seconds of a first migration."""

    database: Database
    token: str

    @classmethod
    def in_folder(cls, folder):
        """The first test process to ask makes it, for all."""
        folder.mkdir(exist_ok=True)
        with FileLock(folder / "lock"):
            if not (made := folder / "made").exists():
                instance = Instance(folder)
                made.write_bytes(pickle.dumps(cls(instance.database, instance.token)))
            return pickle.loads(made.read_bytes())


class Instance(Api):
    """It inherits the test's own environment, which `scratch_env` builds from nothing."""

    def __init__(self, folder, command=MANAGE, database=Database):
        self.home = folder / "data"
        self.command = command
        self.database = database(Home(self.home))
        self.env = self.database.env | {
            "ORCH_HOME": str(self.home),
            "ORCH_DEMO_AGENT": "1",
            "ORCH_SERVICE_PORT_BASE": FIRST_PORT,
            "ORCH_ALLOW_API_KEY_ENV": "1",
        }
        self.errors = folder / "stderr.log"
        self.port = 0
        self.process = self._token = None
        self._resources = ExitStack()

    def skip_first_migration(self, template):
        self._token = template.token
        self.home.mkdir()
        self.database.copy_from(template.database)

    def run(self, *arguments):
        command, env = [*self.command, *arguments], os.environ | self.env
        return subprocess.run(command, env=env, capture_output=True, text=True, timeout=60, cwd="/")

    def launch(self, *options, browser=False):
        options = [*options, "--port", str(self.port), *["--no-browser"] * (not browser)]
        with self.errors.open("a") as errors:
            self.process = subprocess.Popen(
                [*self.command, "serve", *options],
                env=os.environ | self.env,
                cwd=self.errors.parent,
                stdout=subprocess.PIPE,
                stderr=errors,
                text=True,
                start_new_session=True,
            )
        return self.process

    def start(self, *options, browser=False):
        line = self.launch(*options, browser=browser).stdout.readline()
        assert line.startswith("Ready: "), self.errors.read_text()
        self.login_url = line.removeprefix("Ready: ").strip()
        self.url = self.login_url.partition("/login")[0]
        self.port = httpx.URL(self.url).port
        return self

    def start_worker(self, **env):
        """One more, as `manage.py worker`. Returns its supervisor."""
        with self.errors.open("a") as errors:
            process = subprocess.Popen(
                [*self.command, "worker"],
                env=os.environ | self.env | env,
                stdout=subprocess.PIPE,
                stderr=errors,
                text=True,
            )
        self._resources.enter_context(process)
        self._resources.callback(process.terminate)
        assert process.stdout.readline().startswith("Ready: "), self.errors.read_text()
        return psutil.Process(process.pid)

    def stop(self):
        """As Ctrl-C does: a SIGINT to the whole process group."""
        if self.process and self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGINT)
            self.process.communicate(timeout=30)

    def clean_up(self):
        self._resources.close()
        self.stop()
        Owner(Home(self.home.resolve())).end_processes()
        shutil.rmtree(Home(self.home.resolve()).temporary, ignore_errors=True)
        self.database.drop()

    def empty(self):
        """Leaves only the logins and what is known of the agents, for the next test."""
        while live := self.query("SELECT task_id FROM tasks_turn WHERE ended_at IS NULL"):
            self.call("POST", f"/api/tasks/{live[0][0]}/stop")
        for child in self.child("web").children():
            with suppress(psutil.NoSuchProcess):
                if child.terminal():  # a shell, and not a helper that is formatting text
                    child.kill()
        shutil.rmtree(Home(self.home).worktrees, ignore_errors=True)
        self.database.empty()

    def query(self, statement):
        return self.database.query(statement)

    def child(self, name):
        def find():
            for child in psutil.Process(self.process.pid).children():
                if name in command_line(child):
                    return child
            return None

        return wait_for(find, f"the {name} process")

    def freeze_worker(self):
        """Not in the middle of what follows a turn, or it could keep the write lock for good."""
        unread = "SELECT 1 FROM tasks_taskfacts WHERE refreshes_done != refreshes_asked"
        for due in ("SELECT 1 FROM tasks_radarrequest", unread):
            wait_for(lambda due=due: not self.query(due), "the jobs after a turn")
        self.child("worker").suspend()

    def kill_everything(self):
        """Our own three processes. Agents are left as the orphans that a crash makes."""
        for process in (psutil.Process(self.process.pid), self.child("web"), self.child("worker"))[
            ::-1
        ]:
            process.kill()
        self.process.communicate()

    @property
    def token(self):
        self._token = self._token or self.run("token").stdout.strip()
        return self._token

    def request(self, method, path, body=None):
        headers = {"Authorization": f"Bearer {self.token}"}
        return _client.request(method, self.url + path, json=body, headers=headers, timeout=60)

    def upload(self, path, name, content):
        headers = {"Authorization": f"Bearer {self.token}"}
        return httpx.post(self.url + path, files={"file": (name, content)}, headers=headers)

    def logged_in(self):
        client = httpx.Client(base_url=self.url, timeout=60)
        client.get(self.login_url)
        return client

    def socket(self, path, client=None, origin=""):
        """With the cookies of `client`, if there is one."""
        cookies = (
            "; ".join(f"{name}={value}" for name, value in client.cookies.items()) if client else ""
        )
        connecting = connect(
            self.url.replace("http", "ws") + path,
            origin=self.url if origin == "" else origin,
            additional_headers={"Cookie": cookies},
            max_queue=None,
        )
        return self._resources.enter_context(connecting)

    def as_a_browser(self, client=None):
        """A function that posts a body to a path with a session's cookies."""
        client = client or self.logged_in()
        return lambda path, body: client.post(path, content=body, headers=_csrf_header(client))

    def as_the_person(self, method, path, body=None):
        client = self.logged_in()
        return client.request(method, path, json=body, headers=_csrf_header(client))

    @contextmanager
    def stream(self, path, **headers):
        """Yields an iterator over the stream's events, each as (name, data, id)."""
        headers |= {"Authorization": f"Bearer {self.token}", "Accept": "text/event-stream"}
        with httpx.stream("GET", self.url + path, headers=headers, timeout=30) as response:
            assert response.status_code == 200
            yield _events(response.iter_lines())


def _csrf_header(client):
    [token] = (value for name, value in client.cookies.items() if name.endswith("csrftoken"))
    return {"X-CSRFToken": token}


def _events(lines):
    fields = {}
    for line in lines:
        if line:
            name, _, value = line.partition(": ")
            fields[name] = value
        else:
            yield fields["event"], json.loads(fields["data"]), fields.get("id")
            fields = {}
