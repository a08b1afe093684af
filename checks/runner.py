"""Runs one check, in a checkout that is made for it and removed after it."""

import os
import time
from contextlib import nullcontext
from dataclasses import asdict

from django.conf import settings
from django.db.models import QuerySet

from checks import actions
from checks.models import CheckRun, ChecksChanged, RunState
from orchestrator.core import db, events, shell_command
from orchestrator.core.errors import Refusal
from orchestrator.core.jobs.base import Run, StatefulJob
from orchestrator.core.processes import Owner
from orchestrator.core.sandbox import denials
from orchestrator.core.sandbox.policy import Policy
from tasks import places
from worktrees import checkouts, confinement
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
                        state, ending = _run_commands(check, _check_out(check), owner)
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


def _check_out(check: CheckRun) -> Checkout:
    confinement.require_sandbox(check.project)
    with db.write():
        checkout = check.project.checkouts.create(
            path=str(check.folder), state=CheckoutState.DISPOSABLE
        )
    troubles = checkouts.fill_disposable(checkout, check.commit)
    actions.update(check, log="".join(f"{each}\n" for each in troubles))
    return checkout


def _run_commands(check: CheckRun, checkout: Checkout, owner: Owner) -> Verdict:
    project = check.project
    port = places.spare_port()
    env = os.environ | {"CI": "1", "PORT": str(port), "ORCHESTRATOR_PROJECT_DIR": project.path}
    deadline = time.monotonic() + project.check_minutes * 60

    def failure_of(name: str, command: str, policy: Policy | None) -> str:
        earlier = check.log[-2000:]
        status = shell_command.run(
            command,
            check.folder,
            env,
            owner,
            policy,
            seconds=deadline - time.monotonic(),
            show=lambda text: actions.update(check, log=earlier + text),
        )
        if status is None:
            return (
                f"The {name} did not finish within the time limit of {project.check_minutes} min."
            )
        if status and (denial := denials.find_in(check.log, policy)):
            actions.update(check, denial=asdict(denial))
            return f"The {name} exited with status {status}. {denial.sentence}"
        return f"The {name} exited with status {status}." if status else ""

    if project.setup_command:
        with confinement.policy_for_setup(checkout, is_outside=check.is_outside_sandbox) as policy:
            if failure := failure_of("setup command", project.setup_command, policy):
                return RunState.FAILED, failure
    policy = None if check.is_outside_sandbox else confinement.policy_for(checkout)
    if failure := failure_of("check", shell_command.strict(check.command), policy):
        return RunState.FAILED, failure
    return RunState.PASSED, ""


def _clear(check: CheckRun, owner: Owner) -> None:
    owner.end_processes()
    for checkout in Checkout.objects.filter(path=str(check.folder)):
        checkouts.delete_disposable(checkout)
