"""Proof that an accepted head landed, by whichever route."""

from django.db.models import Q
from django.utils import timezone

from landing.models import Landing
from orchestrator.core import events, repository
from reviews.models import ActionState, Kind, ReceiptKind, Request, State, Submission, Verb
from tasks.events import TaskChanged
from worktrees.models import STATES_WITH_FILES


def record(landing: Landing) -> None:
    """Any code review of that base that this landing is not the proof of is now behind it."""
    same_base = Request.objects.filter(
        kind=Kind.CODE,
        state__in=(State.PENDING, State.ACCEPTED),
        task__project=landing.task.project_id,
        current__artifact__base_branch=landing.base_branch,
    )
    # A stacked task's review is against the one below it, and a retired one needs no base.
    same_base = same_base.filter(
        Q(task__checkout__stack_base="", task__checkout__state__in=STATES_WITH_FILES)
        | Q(task=landing.task_id)
    )
    for request in same_base.with_related().exclude(current__receipts__kind=ReceiptKind.LANDED):
        submission = request.submission
        is_proof = (
            (request.task_id, request.state) == (landing.task_id, State.ACCEPTED)
            and landing.head == submission.artifact.head
            and not landing.has_other_commits
        )
        if is_proof:
            _issue(submission, landing)
        Request.objects.filter(pk=request.pk).update(is_outdated=not is_proof)
        events.publish(TaskChanged(request.task_id))


def _issue(submission: Submission, landing: Landing) -> None:
    artifact, pull_request = submission.artifact, landing.pull_request
    evidence = {
        "repositoryId": str(artifact.repository_id),
        "submittedHeadSha": artifact.head,
        "targetRef": repository.branch_ref(landing.base_branch),
        # GitHub does not say where the base stood.
        "baseBeforeSha": artifact.target if pull_request else landing.base_before,
        "resultCommitSha": landing.commit,
        "mode": "pull_request" if pull_request else "local",
        "prNumber": pull_request.number if pull_request else None,
        "observedAt": timezone.now().isoformat(),
    }
    submission.receipts.create(kind=ReceiptKind.LANDED, evidence=evidence)
    open_states = (ActionState.PENDING, ActionState.INDETERMINATE)
    for action in submission.actions.filter(verb=Verb.MERGE, state__in=open_states):
        settled = {"state": ActionState.SUCCEEDED, "error_code": "", "error": ""}
        action.update(operation=evidence, **settled)
