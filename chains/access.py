"""Saves changes to a chain and its steps, and locks all of its worktrees at once."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from django.utils import timezone

from chains.models import Chain, Step
from orchestrator.core import db, events
from orchestrator.core.errors import Refusal
from tasks import idle
from tasks.events import TaskChanged


@contextmanager
def every_step(chain: Chain) -> Iterator[list[Step]]:
    """Lock each unlanded step, in chain order, and yield them. Refuses if a turn is live."""
    with ExitStack() as locks:
        for step in chain.stack():
            try:
                locks.enter_context(idle.between_turns(step.task))
            except Refusal as refusal:
                raise about(step, refusal) from None
        chain.refresh_from_db()
        yield chain.stack()


def about(step: Step, refusal: Refusal) -> Refusal:
    message = f"Step {step.position}: {refusal.message}"
    return Refusal(refusal.code, message, retryable=refusal.retryable)


def save_step(step: Step, **values: object) -> None:
    with db.write(durable=True):
        Step.objects.filter(pk=step.pk).update(changed_at=timezone.now(), **values)
        announce(step.chain)
    step.refresh_from_db(fields=list(values))


def save_chain(chain: Chain, **values: object) -> None:
    with db.write(durable=True):
        Chain.objects.filter(pk=chain.pk).update(**values)
        announce(chain)
    chain.refresh_from_db(fields=list(values))


def announce(chain: Chain) -> None:
    for pk in chain.steps.values_list("pk", flat=True):
        events.publish(TaskChanged(pk))
