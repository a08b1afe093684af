"""Ends a task's session, and has it summarised for the next one."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import suppress
from subprocess import SubprocessError

from agents import one_shots
from agents.contract import Driver
from orchestrator.core import db, events
from orchestrator.core.errors import Refusal
from orchestrator.core.text import clip, storable
from tasks import cards, transcript
from tasks.events import TaskChanged, publish_message
from tasks.models import Handoff, Role, Task
from tasks.turns import session_record

TRANSCRIPT_CHARACTERS = 150_000
SUMMARY_CHARACTERS = 12_000
_REQUEST = """\
Below is the transcript of a coding session that is about to be cleared. Write the handoff note \
that the next session will start from. Give the goal, what the person asked for and decided, what \
has been done and in which files, what was tried and failed, and what remains. A tool call \
that is marked as denied, failed or cut short was not done: say so, with any reason that the \
person gave. Keep names, paths and commands exact. \
Reply with the note alone, in under 800 words, and use no tools.

<transcript>
{transcript}
</transcript>"""

logger = logging.getLogger(__name__)


def end_session(task: Task, reason: str) -> None:
    """End the agent's session, if it has one, and create the pending handoff for the next."""
    with db.write():
        task.refresh_from_db()
        if task.session:
            hand_over(task, reason)


def hand_over(task: Task, reason: str) -> None:
    """Have the transcript since the last handoff summarised, for the next session."""
    with db.write():
        cards.withdraw_open(task, keep_plans=True)  # the next session can still act on a plan
        divider = transcript.add(task, Role.DIVIDER, reason)
        task.handoffs.create(divider=divider, generation=task.generation, agent=task.agent)
        task.generation, task.session, task.context_tokens = task.generation + 1, None, 0
        task.save(update_fields=["generation", "session", "context_tokens"])
        task.announce()


def write_summary(handoff_id: int) -> None:
    if (handoff := Handoff.objects.filter(pk=handoff_id, is_pending=True).first()) is None:
        return
    said = session_record.as_text(handoff)
    job = one_shots.Prompt(
        "handoff summary",
        _REQUEST.format(transcript=clip(said, TRANSCRIPT_CHARACTERS)),
        task_number=handoff.task_id,
    )
    # If no agent can summarise, the start and end of the transcript serve as the summary.
    summary, writer = said, ""
    for driver in _writers(handoff):
        try:
            summary, writer = one_shots.run(driver, job), driver.id
            break
        except Exception as error:
            logger.warning("%s wrote no summary: %s", driver.label, error)
    with db.write():
        summary = storable(clip(summary, SUMMARY_CHARACTERS))
        Handoff.objects.filter(pk=handoff_id).update(
            summary=summary, written_by=writer, is_pending=False
        )
        publish_message(handoff.task_id, handoff.pk)
        events.publish(TaskChanged(handoff.task_id))


def _writers(handoff: Handoff) -> Iterator[Driver]:
    """The drivers to ask for a summary: the session's own, then the one that takes over."""
    for agent in dict.fromkeys([handoff.agent, handoff.task.agent]):
        with suppress(Refusal, SubprocessError):
            yield one_shots.driver_for(agent)


def tasks_awaiting_a_summary() -> Iterable[int]:
    return Handoff.objects.filter(is_pending=True).values_list("task", flat=True)
