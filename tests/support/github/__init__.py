"""The real `gh`, pointed at a stand-in for GitHub that works on a bare repository."""

import json
import os
import shutil
import threading
import uuid
from contextlib import contextmanager
from pathlib import Path

from tests.support.github import server, site

_GH = """#!/bin/sh
export GH_CONFIG_DIR="{config}" DO_NOT_TRACK=1
exec "{program}" "$@"
"""
_CONCLUSIONS = {"passed": "SUCCESS", "failed": "FAILURE", "pending": ""}
_PROGRAM = shutil.which("gh")


class StandInGitHub:
    """Its methods are what other people do on the site, to the latest pull request."""

    def __init__(self, home):
        self.file, self._lock = Path(home, "github.json"), threading.RLock()

    @classmethod
    def install(cls, home, origin, host="github.invalid"):
        assert _PROGRAM, "These tests need gh on PATH."
        github, token = cls(home), uuid.uuid4().hex
        (config := home / "gh-config").mkdir()
        # With this, gh opens no connection but to our socket.
        (config / "config.yml").write_text(f'version: "1"\nhttp_unix_socket: {server.socket()}\n')
        (config / "hosts.yml").write_text(f"{host}:\n  user: me\n  oauth_token: {token}\n")
        (home / "bin").mkdir()
        script = _GH.format(config=config, program=_PROGRAM)
        (home / "bin/gh").write_text(script)
        (home / "bin/gh").chmod(0o755)
        os.environ["PATH"] = f"{home}/bin:{os.environ['PATH']}"
        state = {"remote": str(origin.bare.path), "pulls": [], "calls": [], "signed_in": True}
        github.file.write_text(json.dumps(state | {"host": host}))
        server.SITES[token] = github
        return github

    def stand_behind(self, repo):
        """Gives `repo`'s origin an address on the site. Git still reaches the bare repository."""
        url = f"{site.url_of(self.state)}.git"
        repo.git("config", f"url.{self.state['remote']}.insteadOf", url)
        repo.git("remote", "set-url", "origin", url)
        return self

    @property
    def state(self):
        with self._lock:
            return json.loads(self.file.read_text())

    @contextmanager
    def changing(self):
        """One at a time, since the product polls while a test changes things."""
        with self._lock:
            yield (state := self.state)
            self.file.write_text(json.dumps(state))

    def set(self, **values):
        with self.changing() as state:
            state.update(values)

    def inputs_of(self, mutation):
        return [each["input"] for each in self.state["calls"] if mutation in each]

    def check(self, conclusion):
        """Finishes the check "tests", and lets an armed auto-merge go."""
        with self.changing() as state:
            pull = state["pulls"][-1]
            status = {"id": "S_1", "context": "lint", "state": "SUCCESS", "targetUrl": None}
            pull["statusCheckRollup"] = [{"__typename": "StatusContext", **status}]
            site.add_run(state, pull, "tests", conclusion)
            if conclusion == "SUCCESS" and pull.get("auto"):
                site.merge_or_queue(state, pull, pull["auto"])

    def report(self, name, result):
        with self.changing() as state:
            site.add_run(state, state["pulls"][-1], name, _CONCLUSIONS[result])

    def require_merge_queue(self):
        self.set(has_queue=True)

    def run_merge_queue(self):
        with self.changing() as state:
            for pull in state["pulls"]:
                if pull.get("queued"):
                    site.merge(state, pull, pull["queued"])

    def edit_on_the_site(self, **values):
        with self.changing() as state:
            state["pulls"][-1].update(values)

    def merge_on_the_site(self, method="merge"):
        with self.changing() as state:
            site.merge(state, state["pulls"][-1], method)

    def allow_only(self, method):
        self.set(methods=[method])

    def add_issue(self, title, body=""):
        with self.changing() as state:
            issues = state.setdefault("issues", [])
            url = f"{site.url_of(state)}/issues/{(number := 1001 + len(issues))}"
            issues.append({"number": number, "title": title, "body": body, "url": url})
        return url

    def propose(self, branch, title):
        with self.changing() as state:
            site.open_pull(state, baseRefName="main", headRefName=branch, title=title, body="")
            return len(state["pulls"])

    def review(self, author, verdict, body="", on_lines=()):
        """`on_lines` has a path, a line's number and a text for each comment."""
        with self.changing() as state:
            site.add_review(state["pulls"][-1], author, verdict.upper(), body, on_lines)

    @property
    def proposal(self):
        pull = self.state["pulls"][-1]
        return pull["title"], pull["body"]
