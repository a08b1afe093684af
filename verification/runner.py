"""Runs one check, in a worktree that is made for it and removed after it."""

import logging
import os
import threading
import time
from contextlib import nullcontext

from django.conf import settings
from django.db import connection

from orchestrator.core import shell_command
from orchestrator.core.errors import Refusal
from orchestrator.core.processes import Owner
from tasks import places
from tasks.shared_state import watching
from tasks.worktrees import contents, preparation
from verification import actions
from verification.models import CheckRun, RunState

logger = logging.getLogger(__name__)

Verdict = tuple[RunState, str]


class CheckRunner(threading.Thread):
    def __init__(self, run: CheckRun) -> None:
        super().__init__(name=f"check-{run.pk}", daemon=True)
        self.owner = Owner.under_this_process(settings.HOME, self.name)
        self.is_abandoned = False  # its row is then left for the next worker
        self._run, self._project = run, run.project

    def run(self) -> None:
        try:
            state, ending = self._verdict()
            if not self.is_abandoned:
                actions.update(self._run, state=state, ending=ending)
        finally:
            connection.close()

    def _verdict(self) -> Verdict:
        try:
            self._clear()  # what a crash may have left
            task = self._run.task
            with watching.watch(task, "a check of this task", self.name) if task else nullcontext():
                try:
                    with self.owner.at_work():
                        self._prepare()
                        verdict = self._run_commands()
                finally:
                    self._clear()
        except Exception as error:
            if not isinstance(error, Refusal | OSError):
                logger.exception("%s hit a fault", self.name)
            verdict = RunState.BROKEN, f"The check could not be run. {error}"
        is_stopped = self.owner.cancelled.is_set()
        return (RunState.STOPPED, "The check was stopped.") if is_stopped else verdict

    def _prepare(self) -> None:
        project, folder = self._project, self._run.folder
        contents.register(project, folder, "--detach", self._run.commit)
        troubles = contents.fill(project, folder, is_whole=True)
        preparation.copy_files(project, folder, preparation.files_to_copy(project, folder)[0])
        actions.update(self._run, log="".join(f"{each}\n" for each in troubles))

    def _run_commands(self) -> Verdict:
        project, run = self._project, self._run
        port = places.spare_port()
        env = os.environ | {"CI": "1", "PORT": str(port), "ORCHESTRATOR_PROJECT_DIR": project.path}
        deadline = time.monotonic() + project.check_minutes * 60
        strict = shell_command.strict(run.command)
        for name, command in (("setup command", project.setup_command), ("check", strict)):
            if status := self._follow(command, env, deadline):
                return RunState.FAILED, f"The {name} exited with status {status}."
            if status is None:
                limit = f"the time limit of {project.check_minutes} min"
                return RunState.FAILED, f"The {name} did not finish within {limit}."
        return RunState.PASSED, ""

    def _follow(self, command: str, env: dict[str, str], deadline: float) -> int | None:
        run, earlier = self._run, self._run.log[-2000:]
        return shell_command.run(
            command,
            run.folder,
            env,
            self.owner,
            seconds=deadline - time.monotonic(),
            show=lambda text: actions.update(run, log=earlier + text),
        )

    def _clear(self) -> None:
        self.owner.end_processes()
        if self._run.folder.exists():
            contents.remove(self._project, self._run.folder)
