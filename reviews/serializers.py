"""Reviews as the routes and the agents' tools give them."""

import re
from typing import Any

from django.conf import settings

from orchestrator.core.api import as_json
from reviews.models import Action, ActionState, Artifact, Submission, Verb
from tasks.models import Task

Json = dict[str, Any]

_OPERATIONS = (Verb.MERGE, Verb.RETRY_FEEDBACK)


def without_paths(text: str, task: Task) -> str:
    """Remove the host's absolute paths from a message, so that the review API reveals none."""
    places = {task.checkout.path: "the worktree", task.project.path: "your checkout"}
    for path, name in {**places, str(settings.HOME.path): "the data folder"}.items():
        if path:
            text = text.replace(f"{path}/", "").replace(path, name)
    return re.sub(r"""(?<![^\s'"(])/(?:[^\s/]+/)+""", "…/", text)


def manifest(artifact: Artifact) -> Json:
    shared = {"id": str(artifact.pk), "kind": artifact.kind}
    shared["repositoryId"] = str(artifact.repository_id)
    if not artifact.is_code:
        places = {"path": artifact.path, "resolvedPath": artifact.resolved_path}
        return {**shared, **places, "sha256": artifact.sha256}
    return {
        **shared,
        "branch": artifact.branch,
        "baseBranch": artifact.base_branch,
        "baseSha": artifact.base,
        "headSha": artifact.head,
        "targetSha": artifact.target,
        "treeSha": artifact.tree,
    }


def submission_reply(submission: Submission) -> Json:
    """The reply to a submission. A replay gets the same one, even if the review has changed."""
    return {
        "requestId": submission.request_id,
        "submissionId": submission.pk,
        "revision": submission.revision,
        "version": submission.version,
        "state": "pending",
        "artifact": manifest(submission.artifact),
    }


def submission_json(submission: Submission) -> Json:
    return {
        **as_json(submission, "id", "request_id", "revision", "submitted_by", "generation"),
        **as_json(submission, "summary", "requested_decision", "evidence", "validation"),
        "contentEpoch": submission.epoch,
        "createdAt": submission.created_at.isoformat(),
        "artifact": manifest(submission.artifact),
        "actions": [
            {**action_json(each), "action": each.verb, "actor": each.actor, "reason": each.reason}
            for each in submission.actions.all()
        ],
        "receipts": [
            {"kind": each.kind, "evidence": each.evidence} for each in submission.receipts.all()
        ],
    }


def action_json(action: Action) -> Json:
    operation = dict(action.operation)
    if action.delivery:
        operation["delivery"] = action.delivery
    if action.retries_id:
        operation["retryOf"] = action.retries_id
    return {
        "id": action.pk,
        "state": action.state,
        "decisionApplied": action.verb not in _OPERATIONS,
        "errorCode": action.error_code or None,
        "operation": operation or None,
    }


def reply(action: Action) -> tuple[int, Json]:
    body = {**action.request.position, "action": action_json(action)}
    if action.state == ActionState.SUCCEEDED:
        return 200, body
    if action.state == ActionState.PENDING:
        return 202, body
    message = without_paths(action.error, action.request.task)
    is_unknown = action.state == ActionState.INDETERMINATE
    error = {"code": action.error_code, "message": message, "retryable": is_unknown}
    return 409, {**body, "error": error}
