"""Signs an agent in to a subscription, by running its own login command in the worker.

The link and code that the command prints go to the page; a code that the person pastes goes to
its input. The CLI stores the credentials itself, where it always does.
"""

import os
import re
import select
import subprocess
import time
from contextlib import suppress

from django.conf import settings

from agents import actions, connections, registry
from agents.contract import Driver
from agents.models import Login
from orchestrator.core import db
from orchestrator.core.errors import Refusal
from orchestrator.core.jobs import queues
from orchestrator.core.jobs.base import JobState, Run, StatefulJob
from orchestrator.core.processes import Owner
from orchestrator.core.text import without_terminal_codes

LOGIN_SECONDS = 15 * 60
_LINK = re.compile(r"https?://[^\s\x00-\x1f]+(?=[\s\x00-\x1f])")
_DEVICE_CODE = re.compile(r"^\s*([A-Z0-9]{4,}-[A-Z0-9]{4,})\s*$", re.MULTILINE)


def begin(driver: Driver) -> None:
    if not driver.login_command():
        raise Refusal("no_login", f"{driver.label} cannot be signed in from here.")
    queues.require_reachable()
    with db.write():
        cancel(driver)
        Login.objects.create(agent=driver.id)


def paste_code(driver: Driver, code: str) -> None:
    with db.write():
        if not Login.objects.filter(agent=driver.id, state=JobState.RUNNING).update(
            pasted_code=code
        ):
            raise Refusal("no_login", "This sign-in is over. Start another.")


def cancel(driver: Driver) -> None:
    with db.write():
        Login.objects.filter(agent=driver.id).delete()
        connections.update(driver)


class SignIn(StatefulJob[Login]):
    """Delivery: at most once. A restart fails the attempt, and the person starts another."""

    model = Login

    def announce(self, row: Login) -> None:
        connections.update(registry.get(row.agent))

    def work(self, login: Login, run: Run) -> None:
        driver, owner = registry.get(login.agent), Owner(settings.HOME, f"worker/login-{login.pk}")
        process = subprocess.Popen(
            driver.login_command(),
            cwd="/",
            # The person's browser may be on another machine, so none is opened on this one.
            env={**os.environ, **owner.environment, "BROWSER": "true"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            bufsize=0,
            start_new_session=True,
        )
        try:
            owner.note_session(process.pid)
            output = self._relay(login, process, run)
        finally:
            owner.end_child(process)
            for pipe in filter(None, (process.stdin, process.stdout)):
                pipe.close()
        if process.returncode == 0 and actions.check_again(driver):
            self.update(login.pk, state=JobState.DONE)
            actions.announce_reconnected(driver)
        elif not run.stopping.is_set():
            self.update(login.pk, state=JobState.FAILED, error=output.strip().rpartition("\n")[2])

    def _relay(self, login: Login, process: subprocess.Popen[bytes], run: Run) -> str:
        """Relay the command's I/O until it ends or is cancelled. Returns what it printed."""
        to_cli, from_cli = process.stdin, process.stdout
        assert to_cli
        assert from_cli
        printed, output, deadline = b"", "", time.monotonic() + LOGIN_SECONDS
        while not run.stopping.is_set() and (current := self.live().filter(pk=login.pk).first()):
            if time.monotonic() > deadline:
                return f"The sign-in was not completed in {LOGIN_SECONDS // 60} minutes."
            if current.pasted_code:
                self.update(login.pk, pasted_code="")
                with suppress(BrokenPipeError):
                    to_cli.write(f"{current.pasted_code}\n".encode())
            if select.select([from_cli], [], [], 0.1)[0]:
                if not (chunk := from_cli.read(65536)):
                    with suppress(subprocess.TimeoutExpired):
                        process.wait(timeout=5)
                    break
                printed += chunk
                output = without_terminal_codes(printed.decode(errors="replace"))
                link, code = _LINK.search(output), _DEVICE_CODE.search(output)
                self.update(
                    login.pk, link=link[0] if link else "", code_to_enter=code[1] if code else ""
                )
        return output
