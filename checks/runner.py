"""Runs one check, in a checkout that is made for it and removed after it."""

import os
import time
from contextlib import nullcontext

from django.conf import settings
from django.db.models import QuerySet

from checks import actions
from checks.models import CheckRun, ChecksChanged, RunState
from orchestrator.core import db, events, shell_command
from orchestrator.core.errors import Refusal
from orchestrator.core.jobs.base import Run, StatefulJob
from orchestrator.core.processes import Owner
from tasks import places
from worktrees import checkouts
from worktrees.models import Checkout, CheckoutState
from worktrees.shared_state import watching

Verdict = tuple[RunState, str]


class RunCheck(StatefulJob[CheckRun]):
    """Delivery: at least once. A check that is cut short runs again from nothing."""

    model = CheckRun
    is_repeatable = True

    @property
    def cap(self) -> int:
        return int(settings.MAX_CHECKS)

    def wanted(self) -> QuerySet[CheckRun]:
        return self.live().filter(is_stopping=False)

    def work(self, check: CheckRun, run: Run) -> None:
        name = f"check-{check.pk}"
        owner = Owner.under_this_process(settings.HOME, name, run.stopping)
        task = check.task
        try:
            _clear(check, owner)  # remove anything that a crash left behind
            watched = task and watching.watch(task.checkout, "a check of this task", name)
            with watched or nullcontext():
                try:
                    with owner.owning_git_commands():
                        _check_out(check)
                        state, ending = _run_commands(check, owner)
                finally:
                    _clear(check, owner)
        except (Refusal, OSError) as error:
            if not run.stopping.is_set():
                raise Refusal("not_checked", str(error)) from error
        if run.stopping.is_set():
            state, ending = RunState.STOPPED, "The check was stopped."
        if not run.is_shutting_down:
            self.update(check.pk, state=state, ending=ending)

    def record_failure(self, row_id: int, refusal: Refusal) -> None:
        ending = f"The check could not be run. {refusal.message}"
        self.update(row_id, state=RunState.BROKEN, ending=ending)

    def announce(self, row: CheckRun) -> None:
        events.publish(ChecksChanged(row.project_id))


def _check_out(check: CheckRun) -> None:
    with db.write():
        checkout = check.project.checkouts.create(
            path=str(check.folder), state=CheckoutState.DISPOSABLE
        )
    troubles = checkouts.fill_disposable(checkout, check.commit)
    actions.update(check, log="".join(f"{each}\n" for each in troubles))


def _run_commands(check: CheckRun, owner: Owner) -> Verdict:
    project = check.project
    port = places.spare_port()
    env = os.environ | {"CI": "1", "PORT": str(port), "ORCHESTRATOR_PROJECT_DIR": project.path}
    deadline = time.monotonic() + project.check_minutes * 60

    def follow(command: str) -> int | None:
        earlier = check.log[-2000:]
        return shell_command.run(
            command,
            check.folder,
            env,
            owner,
            seconds=deadline - time.monotonic(),
            show=lambda text: actions.update(check, log=earlier + text),
        )

    strict = shell_command.strict(check.command)
    for name, command in (("setup command", project.setup_command), ("check", strict)):
        if status := follow(command):
            return RunState.FAILED, f"The {name} exited with status {status}."
        if status is None:
            limit = f"the time limit of {project.check_minutes} min"
            return RunState.FAILED, f"The {name} did not finish within {limit}."
    return RunState.PASSED, ""


def _clear(check: CheckRun, owner: Owner) -> None:
    owner.end_processes()
    for checkout in Checkout.objects.filter(path=str(check.folder)):
        checkouts.delete_disposable(checkout)
