"""Where a shell or a service runs: a project's own checkout, or one task's worktree."""

import errno
import os
import socket
from dataclasses import dataclass
from pathlib import Path

from django import forms
from django.conf import settings

from orchestrator.core import db
from orchestrator.core.errors import Refusal
from orchestrator.core.forms import IdField
from orchestrator.core.lookup import find
from projects.models import Project
from tasks import hooks
from tasks.models import Task
from worktrees.models import STATES_WITH_FILES

# The start of the ephemeral range, whose ports the system gives to outgoing connections.
_FIRST_EPHEMERAL_PORT = 32768


@dataclass(frozen=True)
class Place:
    project: Project
    task: Task | None = None

    @classmethod
    def of(cls, task: Task) -> "Place":
        return cls(task.project, task)

    @property
    def key(self) -> str:
        return f"task-{self.task.pk}" if self.task else f"project-{self.project.pk}"

    def folder(self) -> Path:
        if self.task and not (self.task.checkout.has_files and self.task.checkout.folder.is_dir()):
            raise Refusal(
                "no_worktree", "This task has no worktree now. Its next message makes one."
            )
        if not self.project.folder.is_dir():
            raise Refusal("repository_missing", f"There is no repository at {self.project.folder}.")
        return self.task.checkout.folder if self.task else self.project.folder

    def port(self) -> int:
        """The place's own port, which is assigned on first use and then kept."""
        row = self.task or self.project
        if not row.port:
            with db.write(durable=True):
                row.refresh_from_db(fields=["port"])
                row.port = row.port or _free_port()
                row.save(update_fields=["port"])
        return row.port

    def environment(self) -> dict[str, str]:
        ours = {"PORT": str(self.port()), "ORCHESTRATOR_PROJECT_DIR": self.project.path}
        return {**os.environ, **ours, "TERM": "xterm-256color", "COLORTERM": "truecolor"}


class PlaceForm(forms.Form):
    project = IdField(required=True)
    task = IdField()


def find_place(project: int, task: int | None) -> Place:
    return Place.of(find(Task, task)) if task else Place(find(Project, project))


def _free_port() -> int:
    given = {
        *Project.with_trash.values_list("port", flat=True),
        *Task.with_trash.exclude(port=None).values_list("port", flat=True),
    }
    last = _FIRST_EPHEMERAL_PORT if settings.SERVICE_PORT_BASE < _FIRST_EPHEMERAL_PORT else 2**16
    for port in range(settings.SERVICE_PORT_BASE, last):
        if port not in given and not is_taken(port):
            return port
    with_port = Task.with_trash.exclude(port=None).order_by("active_at")
    idle = with_port.exclude(checkout__state__in=STATES_WITH_FILES)
    if (oldest := idle.first()) is None or not oldest.port:
        raise Refusal("no_port", "Every port is given out. Reclaim some worktrees.")
    Task.with_trash.filter(pk=oldest.pk).update(port=None)
    return oldest.port


def spare_port() -> int:
    """A free port chosen by the system, for one-off use. It is not reserved for any place."""
    with socket.create_server(("127.0.0.1", 0)) as unused:
        return int(unused.getsockname()[1])


def is_taken(port: int) -> bool:
    """Test the port by binding it, which does not disturb a process that is listening there."""
    for host, family in (("127.0.0.1", socket.AF_INET), ("::1", socket.AF_INET6)):
        try:
            socket.create_server((host, port), family=family).close()
        except OSError as error:
            if error.errno == errno.EADDRINUSE:
                return True
    return False


def end_processes_in(place: Place) -> None:
    for end in hooks.BEFORE_REMOVAL:
        end(place)
