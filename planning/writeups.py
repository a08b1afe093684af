"""Has the utility agent write a recap or a context draft for a project."""

from django.utils import timezone

from agents import one_shots
from orchestrator.core import db, events
from orchestrator.core.jobs.base import JobState, Run, StatefulJob
from orchestrator.core.text import storable
from planning import writeup_prompts
from planning.models import Writeup, WriteupChanged, WriteupKind
from projects.forms import CONTEXT_LENGTH
from projects.models import Project

_PROMPTS = {
    WriteupKind.RECAP: writeup_prompts.recap,
    WriteupKind.CONTEXT: writeup_prompts.context_draft,
}


def latest(project: Project, kind: WriteupKind) -> Writeup | None:
    return project.writeups.filter(kind=kind).first()


def request(project: Project, kind: WriteupKind) -> None:
    with db.write(durable=True):
        writeup, is_new = project.writeups.get_or_create(kind=kind)
        if is_new or not writeup.is_live:
            writeup.state, writeup.error = JobState.WAITING, ""
            writeup.requested_at = timezone.now()
            writeup.save()
            events.publish(WriteupChanged(project.pk))


def discard(project: Project, kind: WriteupKind) -> None:
    with db.write(durable=True):
        project.writeups.filter(kind=kind).delete()
        events.publish(WriteupChanged(project.pk))


class WriteWriteup(StatefulJob[Writeup]):
    """Delivery: at most once, since each run costs tokens. An interrupted run fails."""

    model = Writeup
    cap = 2

    def work(self, writeup: Writeup, run: Run) -> None:
        driver = one_shots.driver_for()
        with _PROMPTS[WriteupKind(writeup.kind)](writeup.project) as prompt:
            text = storable(one_shots.run(driver, prompt).strip()[:CONTEXT_LENGTH])
        self.update(writeup.pk, state=JobState.DONE, text=text, written_at=timezone.now())

    def announce(self, row: Writeup) -> None:
        events.publish(WriteupChanged(row.project_id))
