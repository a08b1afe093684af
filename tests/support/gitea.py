"""A real Gitea on loopback, and what other people do on it."""

import secrets
import shutil
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

from tests.support.repos import Origin, Repo
from tests.support.servers import USER, free_port
from tests.support.waiting import wait_for

_PASSWORD = "only-for-tests"
_SETTINGS = """
WORK_PATH = {folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[api]
MAX_RESPONSE_ITEMS = 3
[cron]
ENABLED = false
[cron.update_checker]
ENABLED = false
[oauth2]
ENABLED = false
[indexer]
ISSUE_INDEXER_TYPE = db
[log]
LEVEL = warn
"""
_STATES = {"passed": "success", "failed": "failure", "pending": "pending"}
_VERDICTS = {"approved": "APPROVED", "changes_requested": "REQUEST_CHANGES", "commented": "COMMENT"}


class Server:
    def __init__(self, url):
        self.url, self._http = url, httpx.Client(base_url=f"{url}/api/v1", timeout=60)

    def call(self, person, method, path, **body):
        response = self._http.request(method, path, json=body or None, auth=(person, _PASSWORD))
        assert response.status_code < 300, response.text
        return response.json() if response.content else None

    def is_up(self):
        with suppress(httpx.TransportError):
            return self._http.get("/version").is_success

    def add_people(self):
        for name in ("me", "writer", "stranger"):
            about = {"username": name, "email": f"{name}@example.com", "password": _PASSWORD}
            self.call("team", "POST", "/admin/users", must_change_password=False, **about)
        scopes = ["write:repository", "write:issue"]
        self.token = self.call("me", "POST", "/users/me/tokens", name="own", scopes=scopes)["sha1"]


@contextmanager
def running(path):
    """`path` is the PATH that has gitea and git."""
    with tempfile.TemporaryDirectory(prefix="orchestrator-", dir="/tmp") as folder:
        Path(folder, "app.ini").write_text(
            _SETTINGS.format(folder=folder, port=(port := free_port()))
        )
        # A copy, since Gitea does not run as root, and another user may not reach the checkout.
        program = shutil.copy(shutil.which("gitea", path=path), folder)
        for each in (folder, f"{folder}/app.ini") if USER else ():
            shutil.chown(each, USER)
        command = [program, "--config", f"{folder}/app.ini"]
        options = {"user": USER, "cwd": folder, "env": {"HOME": folder, "PATH": path}}
        admin = [
            "--username=team",
            "--email=team@example.com",
            f"--password={_PASSWORD}",
            "--admin",
        ]
        for step in (["migrate"], ["admin", "user", "create", *admin]):
            subprocess.run([*command, *step], check=True, **options)
        with subprocess.Popen([*command, "web"], **options) as process:
            try:
                server = Server(f"http://127.0.0.1:{port}")
                wait_for(server.is_up, "Gitea", timeout=90)
                server.add_people()
                yield server
            finally:
                process.kill()


class GiteaSite:
    """A repository there that `repo` follows. It has the methods of `StandInGitHub`."""

    def __init__(self, server, repo):
        self.server, name = server, f"app-{secrets.token_hex(4)}"
        self.path, self.url = f"/repos/team/{name}", f"{server.url}/team/{name}"
        server.call("team", "POST", "/user/repos", name=name)
        for person in ("me", "writer"):
            self.call("team", "PUT", f"/collaborators/{person}", permission="write")
        login = f"!echo username=me; echo password={_PASSWORD}; true"
        repo.git("config", "--global", "credential.helper", login)
        repo.git("remote", "add", "origin", f"{self.url}.git")
        repo.git("push", "--set-upstream", "origin", "main")
        repo.git("clone", self.url, "../theirs")
        self.origin = Origin(None, Repo(repo.path.parent / "theirs"))
        wait_for(lambda: not self.call("team", "GET", "")["empty"], "Gitea to see the push")

    def call(self, person, method, path, **body):
        return self.server.call(person, method, self.path + path, **body)

    @property
    def latest(self):
        return max(self.call("team", "GET", "/pulls?state=all"), key=lambda each: each["number"])

    @property
    def proposal(self):
        return (pull := self.latest)["title"], pull["body"]

    def add_issue(self, title, body=""):
        return self.call("stranger", "POST", "/issues", title=title, body=body)["html_url"]

    def propose(self, branch, title):
        return self.call("writer", "POST", "/pulls", base="main", head=branch, title=title)[
            "number"
        ]

    def review(self, author, verdict, body="", on_lines=()):
        comments = [
            {"path": path, "new_position": line, "body": text} for path, line, text in on_lines
        ]
        about = {"event": _VERDICTS[verdict], "body": body, "comments": comments}
        self.call(author, "POST", f"/pulls/{self.latest['number']}/reviews", **about)

    def report(self, name, result):
        head = self.call("team", "GET", f"/branches/{self.latest['head']['ref']}")["commit"]["id"]
        self.call("team", "POST", f"/statuses/{head}", context=name, state=_STATES[result])

    def allow_only(self, method):
        fields = {"merge": "merge_commits", "squash": "squash_merge", "rebase": "rebase"}
        allowed = {f"allow_{field}": each == method for each, field in fields.items()}
        self.call(
            "team", "PATCH", "", has_pull_requests=True, default_merge_style=method, **allowed
        )
