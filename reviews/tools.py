"""An agent submits, reads and withdraws its own task's reviews. It can decide nothing."""

import json
from typing import Any

from django.conf import settings

from agents import tools
from agents.tools import Call, Tool
from orchestrator.core import api
from orchestrator.core.forms import IdField
from orchestrator.core.lookup import find
from reviews import decisions, listing, serializers, submitting
from reviews.forms import ListForm, SubmissionForm, WithdrawalForm
from reviews.models import Kind, Verb
from tasks.models import Task
from tasks.tools import turn_of
from worktrees import committing

_TEXT = {"type": "string"}
_NUMBER = {"type": ["integer", "string", "null"]}
_KIND = {"type": "string", "enum": Kind.values}
_KEY = {"type": "string", "description": "New for each call. Reuse it only to repeat that call."}


def paragraph(task: Task) -> str:
    if not settings.REVIEW_REQUESTS:
        return ""
    return (
        "If the person asks you to submit work for review, call submit_review as the last thing "
        "you do in that turn, since any later change makes the submission stale."
    )


def _entries(*keys: str) -> dict[str, Any]:
    record = {"type": ["object", "string"], "properties": dict.fromkeys(keys, _TEXT)}
    return {"type": "array", "items": record}


def _submit(call: Call) -> str:
    submitted = submitting.NewSubmission(**api.validate(call.arguments, SubmissionForm))
    submission = submitting.submit(turn_of(call).task, submitted, submitting.AGENT)
    return json.dumps(serializers.submission_reply(submission), ensure_ascii=False)


def _get(call: Call) -> str:
    found = listing.read(turn_of(call).task, **api.validate(call.arguments, ListForm))
    for request in found["requests"]:
        del request["allowedActions"]  # only the person can take these actions
    return json.dumps(found, ensure_ascii=False)


class _WithdrawalForm(WithdrawalForm):
    request_id = IdField(required=True)


def _withdraw(call: Call) -> str:
    values = api.validate(call.arguments, _WithdrawalForm)
    request = find(turn_of(call).task.reviews.with_related(), values.pop("request_id"))
    decision = decisions.Decision(Verb.WITHDRAW, submission_id=None, **values)
    return json.dumps(decisions.perform(request, decision, submitting.AGENT).body)


TOOLS = [
    Tool(
        tools.spec(
            "submit_review",
            "Ask the person to review this task's code changes, or one Markdown document. Pending "
            "changes are committed for you. To revise, give the request's id, version and "
            "submission id, as get_review has them.",
            ["outputKey", "kind", "summary", "idempotencyKey"],
            requestId=_NUMBER,
            expectedVersion=_NUMBER,
            expectedSubmissionId=_NUMBER,
            outputKey={**_TEXT, "description": "Names the output, such as implementation."},
            kind=_KIND,
            required={"type": "boolean", "description": "Hold the task until it is accepted."},
            summary=_TEXT,
            commitMessage=committing.MESSAGE_SCHEMA,
            requestedDecision=_TEXT,
            evidence=_entries("url", "label"),
            validation=_entries("command", "result", "note"),
            idempotencyKey=_KEY,
            artifact={"type": "object", "properties": {"kind": _KIND, "path": _TEXT}},
        ),
        tools.blocking(_submit),
    ),
    Tool(
        tools.spec(
            "get_review",
            "This task's reviews, with their decisions and feedback.",
            requestId=_NUMBER,
            limit=_NUMBER,
            cursor=_NUMBER,
        ),
        tools.blocking(_get),
    ),
    Tool(
        tools.spec(
            "withdraw_review",
            "Take back a review that you asked for. A required one still holds the task.",
            ["requestId", "expectedVersion", "idempotencyKey", "reason"],
            requestId=_NUMBER,
            expectedVersion=_NUMBER,
            idempotencyKey=_KEY,
            reason=_TEXT,
        ),
        tools.blocking(_withdraw),
    ),
]
