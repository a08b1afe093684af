"""Where each chain stands, from rows alone."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from django.db import models

from chains.models import Chain, Step, StepState
from orchestrator.core.db import RareRows

_OPEN_CHAINS = RareRows(Step.objects.unlanded().values_list("chain", flat=True))


class Phase(models.TextChoices):
    HELD = "held", "Waiting for you to start it"
    RUNNING = "running"
    PAUSED = "paused"
    BLOCKED = "blocked", "Waiting for another task"
    STUCK = "stuck", "Could not be restacked"
    FINISHED = "finished", "Ready to review"
    OVER = "over", "Nothing left to land"


@dataclass(frozen=True)
class Progress:
    chain: Chain
    steps: list[Step]  # landed steps too, but no deleted or skipped ones

    @property
    def stack(self) -> list[Step]:
        return [step for step in self.steps if step.state != StepState.LANDED]

    @property
    def front(self) -> Step | None:
        return next((step for step in self.stack if not step.is_finished), None)

    @property
    def done_count(self) -> int:
        return len(self.steps) - sum(not step.is_finished for step in self.stack)

    @property
    def phase(self) -> Phase:
        front, chain = self.front, self.chain
        if not self.stack:
            return Phase.OVER
        if chain.error:
            return Phase.PAUSED
        if chain.needs_restack or chain.moves or any(step.is_running for step in self.stack):
            return Phase.RUNNING
        if front and front.is_paused:
            return Phase.PAUSED
        if chain.trouble:
            return Phase.STUCK
        if front is None:
            return Phase.FINISHED
        if not front.has_started and (chain.is_held or front.is_blocked):
            return Phase.HELD if chain.is_held else Phase.BLOCKED
        return Phase.RUNNING


def read_progress(chain: Chain) -> Progress:
    # Read the chain's row in the same query as its steps. A stale row could lack the
    # `needs_restack` that was set when a step finished.
    steps = list(Step.objects.live().with_tasks().filter(chain=chain))
    return Progress(steps[0].chain if steps else chain, steps)


def of_open_chains(**among: object) -> Iterator[Progress]:
    """The progress of each chain that has an unlanded step that matches these lookups."""
    if not (ids := set(_OPEN_CHAINS.filter(**among))):
        return
    steps = Step.objects.live().with_tasks().filter(chain__in=ids)
    for _, group in groupby(steps, lambda step: step.chain_id):
        found = list(group)
        yield Progress(found[0].chain, found)
