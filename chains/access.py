"""Locks all of a chain's worktrees at once."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from chains.models import Chain, Step
from orchestrator.core.errors import Refusal
from tasks import idle


@contextmanager
def lock_steps(chain: Chain) -> Iterator[list[Step]]:
    """Lock each unlanded step, in chain order, and yield them. Refuses if a turn is live."""
    with ExitStack() as locks:
        for step in chain.stack():
            try:
                locks.enter_context(idle.between_turns(step.task))
            except Refusal as refusal:
                raise refusal_for_step(step, refusal) from None
        chain.refresh_from_db()
        yield chain.stack()


def refusal_for_step(step: Step, refusal: Refusal) -> Refusal:
    message = f"Step {step.position}: {refusal.message}"
    return Refusal(refusal.code, message, retryable=refusal.retryable)
