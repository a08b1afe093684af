"""Has the utility agent write about a project, in the background.

Delivery: a waiting row is the request. One that a crash cuts short is marked failed, and not run
again unasked, since each run costs tokens.
"""

import logging

from django.utils import timezone

from agents import one_shots
from orchestrator.core import db, events, jobs
from orchestrator.core.errors import Refusal
from orchestrator.core.shortcuts import only_if_any
from orchestrator.core.text import storable
from projects.forms import CONTEXT_LENGTH
from projects.models import Project
from tasks.events import WriteupChanged
from tasks.memory import briefs
from tasks.models import Writeup, WriteupKind, WriteupState

MOST_AT_ONCE = 2
_BRIEFS = {WriteupKind.RECAP: briefs.recap, WriteupKind.CONTEXT: briefs.context_draft}

logger = logging.getLogger(__name__)


def latest(project: Project, kind: WriteupKind) -> Writeup | None:
    return project.writeups.filter(kind=kind).first()


def request(project: Project, kind: WriteupKind) -> None:
    with db.write(durable=True):
        writeup, is_new = project.writeups.get_or_create(kind=kind)
        if is_new or not writeup.is_live:
            _store(writeup, state=WriteupState.WAITING, error="", requested_at=timezone.now())


def discard(project: Project, kind: WriteupKind) -> None:
    with db.write(durable=True):
        project.writeups.filter(kind=kind).delete()
        events.publish(WriteupChanged(project.pk))


@only_if_any(Writeup.objects.filter(state=WriteupState.WAITING))
def start_waiting() -> None:
    if waiting := list(Writeup.objects.filter(state=WriteupState.WAITING).order_by("pk")):
        free = MOST_AT_ONCE - Writeup.objects.filter(state=WriteupState.RUNNING).count()
        for writeup in waiting[: max(free, 0)]:
            _store(writeup, state=WriteupState.RUNNING)
            jobs.in_own_thread(_write, writeup.pk)


def recover() -> None:
    for writeup in Writeup.objects.filter(state=WriteupState.RUNNING):
        _store(writeup, state=WriteupState.FAILED, error="A restart interrupted it.")


def _write(writeup_id: int) -> None:
    if (writeup := Writeup.objects.filter(pk=writeup_id).first()) is None:
        return
    try:
        driver = one_shots.driver_for()
        with _BRIEFS[WriteupKind(writeup.kind)](writeup.project) as job:
            text = storable(one_shots.run(driver, job).strip()[:CONTEXT_LENGTH])
    except Exception as error:
        if not isinstance(error, Refusal):
            logger.exception("%s hit a fault", writeup)
        _store(writeup, state=WriteupState.FAILED, error=storable(str(error)))
    else:
        _store(writeup, state=WriteupState.DONE, text=text, written_at=timezone.now())


def _store(writeup: Writeup, **values: object) -> None:
    with db.write():
        Writeup.objects.filter(pk=writeup.pk).update(**values)
        events.publish(WriteupChanged(writeup.project_id))
