"""Carries an acceptance to a new revision, when what the person accepted has not changed."""

import secrets
from contextlib import suppress
from dataclasses import dataclass

from orchestrator.core import commits, db
from orchestrator.core.errors import Refusal
from reviews import applicability, guard, records, submitting
from reviews.applicability import Applicability
from reviews.capture import code, document
from reviews.models import Action, Artifact, Request, State, Verb
from tasks import transcript
from tasks.models import Task
from worktrees import bases, changes
from worktrees.staging import SnapshotPurpose

ACTOR = "orchestrator"


@dataclass(frozen=True)
class CarriableAcceptance:
    """A review that is outdated, although its change is still the same."""

    request: Request
    why: str
    tree: str = ""
    base: str = ""


def carriable_acceptance(
    request: Request, state: State = State.ACCEPTED
) -> CarriableAcceptance | None:
    """With `State.PENDING`, it is the acceptance that the person is about to give."""
    task, artifact = request.task, request.submission.artifact
    if request.state != state or not task.project.carries_acceptance:
        return None
    if applicability.assess(request.submission).state is not Applicability.CHANGED:
        return None
    with suppress(Refusal):
        if not artifact.is_code:
            if applicability.document_differs(task, artifact):
                return None
            return CarriableAcceptance(request, "the document is byte for byte the same")
        work = changes.current(task.checkout, purpose=SnapshotPurpose.READ)
        if work and work.files and _is_same(task, artifact, work.base, work.head, work.tree):
            why = "none of its files has changed since"
            if work.head != artifact.head:
                why = "the same change now stands on newer work"
            elif bases.read_base(task.checkout).pin != artifact.target:
                why = f"only {task.checkout.base_branch} has moved"
            return CarriableAcceptance(request, why, work.tree, work.base)
    return None


def _is_same(task: Task, accepted: Artifact, start: str, head: str, tree: str) -> bool:
    """Whether the accepted change, made on `start`, gives exactly that tree."""
    folder = task.project.folder
    if task.checkout.base_branch != accepted.base_branch:
        return False
    if commits.replayed(folder, accepted.base, accepted.head, start) != (tree, []):
        return False
    return not changes.adds_to_history(task.checkout, accepted.head, head)


def must_be_carried(task: Task) -> bool:
    """Whether the task can land only by carrying an acceptance, which the queue alone does."""
    if task.project.lands_by_pull_request or not task.reviews.exists():
        return False
    required = list(task.reviews.with_related().required_unwaived())
    if any(each.state != State.ACCEPTED for each in required):
        return False
    stale = [each for each in required if not applicability.assess(each.submission).is_valid]
    return bool(stale) and all(map(carriable_acceptance, stale))


def carriable_acceptances(task: Task) -> list[CarriableAcceptance]:
    """The acceptances that can be carried. Refuses if a required review would still be unmet."""
    accepted = task.reviews.with_related().filter(state=State.ACCEPTED)
    stale = [each for each in accepted if not applicability.reconcile(each).is_valid]
    found = list(filter(None, map(carriable_acceptance, stale)))
    # A review that was valid just above counts as fine, even if the landing ahead of this task's
    # has outdated it since.
    fine = [acceptance.request.pk for acceptance in found] + [
        each.pk for each in accepted if each not in stale
    ]
    if holding := list(task.reviews.unsatisfied().exclude(pk__in=fine)):
        raise guard.refusal_for(holding)
    return found


def carry_acceptance(
    acceptance: CarriableAcceptance, grounds: str, actor: str = ACTOR, **more: str
) -> Action:
    """Store a new revision and its acceptance in one transaction. Needs the task's lock."""
    task, earlier = Task.objects.get(pk=acceptance.request.task_id), acceptance.request.submission
    artifact = _capture(task, earlier.artifact)
    said = ("summary", "requested_decision", "evidence", "validation")
    submitted = submitting.NewSubmission(
        acceptance.request.output_key,
        acceptance.request.kind,
        secrets.token_hex(16),
        **{name: getattr(earlier, name) for name in said},
    )
    reason = f"Carried from revision {earlier.revision}: {acceptance.why}, and {grounds}."
    try:
        if artifact.is_code:
            is_same = _is_same(task, earlier.artifact, artifact.base, artifact.head, artifact.tree)
        else:
            is_same = artifact.sha256 == earlier.artifact.sha256
        if not is_same:
            raise Refusal("source_changed", "The work changed as its acceptance was carried.")
        with db.write(durable=True):
            request = Request.objects.with_related().get(pk=acceptance.request.pk)
            submitting.require_position(request, earlier.pk, acceptance.request.version)
            submitting.store(request, submitted, artifact, task.checkout.content_epoch, ACTOR)
            about = {"reason": reason, "operation": {"carriedFrom": earlier.pk}, **more}
            transcript.notice(task, f"It needs no new decision. {reason}")
            return records.record_decision(request, State.ACCEPTED, Verb.ACCEPT, actor, **about)
    except Refusal:
        code.unpin(task.checkout.folder, list(artifact.pins))
        raise


def _capture(task: Task, like: Artifact) -> Artifact:
    if like.is_code:
        return code.capture(task, may_be_empty=False)
    return document.capture(task, like.path)
