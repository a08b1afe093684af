from collections.abc import Iterator

from django.db.models import QuerySet

from chains import progress
from chains.models import Pause, Step, StepState
from chains.progress import Phase
from tasks.attention import Item, Wait
from tasks.models import Task

# The pauses that the chain reports. For any other, the step's task already shows a need of its own,
# or the person has just stopped the turn.
_REPORTED_PAUSES = (
    Pause.CHECK,
    Pause.REOPENED,
    Pause.NOT_COMPLETED,
    Pause.NOT_COMMITTED,
    Pause.CLEARED,
    Pause.QUEUED,
    Pause.QUESTION,
)


def chain_items(tasks: QuerySet[Task]) -> Iterator[Item]:
    """At most one need for each chain, on its first unfinished step, or else its last step."""
    if not (chains := list(progress.of_open_chains(task__in=tasks))):
        return
    wanted_ids = set(Step.objects.unlanded().filter(task__in=tasks).values_list("pk", flat=True))
    for each in chains:
        step, phase, chain = each.front or each.stack[-1], each.phase, each.chain
        if phase is Phase.FINISHED:
            kind, summary = (
                "chain_review",
                f"All {len(each.steps)} steps of “{chain}” are complete.",
            )
        elif chain.error or phase is Phase.STUCK:
            kind, summary = "chain_paused", chain.error or chain.trouble
        elif phase is Phase.BLOCKED and step != each.stack[0]:
            kind = "chain_paused"
            summary = f"Step {step.position} waits for another task. The steps before it can land."
        elif phase is Phase.PAUSED and step.pause in _REPORTED_PAUSES:
            kind, summary = "chain_paused", f"{step.get_pause_display()} {step.pause_detail}"
        else:
            continue
        if step.pk in wanted_ids:
            yield Item(
                step.pk,
                kind,
                "Chain ready" if phase is Phase.FINISHED else "Chain paused",
                chain.trouble_at or max(one.changed_at for one in each.stack),
                summary.strip(),
                "chains/parts.html#item",
                each,
                url=chain.get_absolute_url(),
            )


def steps_in_line(tasks: QuerySet[Task]) -> Iterator[Wait]:
    for each in progress.of_open_chains(task__in=tasks):
        if (front := each.front) and each.phase in (Phase.HELD, Phase.PAUSED):
            yield Wait(front.pk, f"“{each.chain}”: {front.get_pause_display() or each.phase.label}")
        for step in each.stack:
            if step.state == StepState.CHECKING:
                yield Wait(step.pk, "Being checked")
            if not step.has_started:
                yield Wait(step.pk, f"Step {step.position} of “{each.chain}”")
