"""What follows from a landing, by whichever route it came. All of it is one transaction."""

from django.utils import timezone

from chains.models import Step, StepState
from landing import coming_conflicts, receipts
from landing.models import Landing, LandingRequest, LandingState, RequestState, Route
from orchestrator.core import db
from tasks import guards, statuses, tallies, transcript
from tasks.guards import Operation
from tasks.models import Status, Task, TaskFacts
from worktrees.models import Checkout

_SHARED_BY_STEPS = ("base_branch", "base_before", "commit", "pull_request", "has_other_commits")


def record_landing(landing: Landing, *, has_unlanded_work: bool = False) -> None:
    task = landing.task
    with db.write(durable=True):
        landing.state, landing.error = LandingState.LANDED, ""
        landing.save()
        task.checkout.update(
            landed_head=landing.head, landed_commit=landing.commit, landed_on=landing.base_branch
        )
        task.update(merged_at=timezone.now(), active_at=timezone.now())
        task.checkout.viewed_files.all().delete()
        task.comments.filter(is_sent=True).delete()
        receipts.record(landing)
        _record_steps(landing)
        _end_requests(task)
        has_more = has_unlanded_work or task.turns.live().exists() or task.queue.exists()
        if not has_more and not guards.objection(task, Operation.CLOSE):
            statuses.set_status(task, Status.DONE)
        news = f"Merged into {landing.base_branch} as {landing.commit[:8]}."
        transcript.notice(task, news)
        tallies.count_landing(task, landing.additions, landing.deletions)
        coming_conflicts.request_scan(task)
        TaskFacts.request_refresh(task.pk)
        statuses.announce(task)


def _end_requests(task: Task) -> None:
    """With the landing itself, so that nothing lands twice."""
    ended = (RequestState.LANDED, RequestState.REMOVED)
    for request in LandingRequest.objects.filter(task=task).exclude(state__in=ended):
        if not request.move_to(RequestState.LANDED) and request.route == Route.QUEUE:
            request.move_to(RequestState.REMOVED)  # a failure that is no longer news


def _record_steps(landing: Landing) -> None:
    """If its task is a step: that step, the steps that have landed with it, and those above."""
    unlanded = Step.objects.exclude(state=StepState.LANDED)
    if (step := unlanded.filter(task=landing.task_id).first()) is None:
        return
    below = []
    requests = LandingRequest.objects.filter(task=landing.task_id, head=landing.head)
    if steps := next((each.steps for each in requests.order_by("-pk") if each.steps), None):
        *below, own = steps
        landing.additions, landing.deletions = own["additions"], own["deletions"]
        landing.save()
    lines = {"additions": landing.additions, "deletions": landing.deletions}
    step.update(state=StepState.LANDED, pause="", **lines)
    step.chain.update(trouble="", trouble_at=None, error="")
    step.fix_ups.update(is_open=False)
    landing.task.checkout.update(stack_base="", inherited_head="", inherited_commit="")
    for lower in below:
        epoch = lower.pop("epoch")
        if unlanded.filter(task=lower["task_id"]).exists():
            its_own = Landing(
                **lower, **{name: getattr(landing, name) for name in _SHARED_BY_STEPS}
            )
            # It may have gone on working while the pull request was open.
            record_landing(its_own, has_unlanded_work=its_own.task.checkout.content_epoch != epoch)
    # Last, so that the steps above inherit this landing and not that of a lower step.
    above = unlanded.filter(chain=step.chain_id, position__gt=step.position)
    Checkout.objects.filter(task__step__in=above).exclude(branch="").update(
        inherited_head=landing.head, inherited_commit=landing.commit
    )
