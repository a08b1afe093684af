"""Tasks and their parts as the JSON routes and streams give them."""

from collections.abc import Iterable
from typing import Any

from django.db.models import prefetch_related_objects

from agents.spending import Total
from orchestrator.core import api
from tasks import attention, dependencies, permission_rules, terminal_sessions
from tasks.models import (
    UNSTARTED_STATUSES,
    Attachment,
    CheckResult,
    Message,
    Priority,
    Role,
    Task,
    Turn,
)
from tasks.transcript import Page
from worktrees.changes import Changes

Json = dict[str, Any]


def task_json(task: Task) -> Json:
    """`task` must come from `with_activity`."""
    return {
        **api.as_json(task, "id", "project_id", "title", "description", "status", "agent"),
        **api.as_json(task, "permission_mode", "running", "queued", "generation", "port"),
        **api.as_json(task, "auto_start", "start_at", "resume_at", "merged_at", "context_off"),
        "suggestedInGeneration": task.suggested_in_generation,
        "model": task.model or None,
        "reasoning": task.reasoning or None,
        "baseBranch": task.checkout.base_branch or None,
        "branch": task.checkout.branch_name or None,
        "worktree": task.checkout.path if task.checkout.has_files else None,
        "attention": list(dict.fromkeys(item.kind for item in task.needs)),
        "priority": Priority(task.priority).name.lower(),
        "dependsOn": dependencies.blocker_ids(task),
        "blocked": task.is_blocked and task.status in UNSTARTED_STATUSES,
        "snoozedUntil": task.snoozed_until if task.is_snoozed else None,
        "suggestedBy": task.suggested_by_id,
        "budgetUsd": api.as_number(task.budget_usd),
        "issueUrl": task.issue_url or None,
        "attemptIds": [each.pk for each in task.attempts],
        "resumeCommand": terminal_sessions.resume_command(task),
        "change": _change_json(task),
    }


def _change_json(task: Task) -> Json | None:
    if not ((facts := getattr(task, "facts", None)) and facts.tree):
        return None
    sizes = api.as_json(facts, "files", "additions", "deletions", "conflicts", "flags")
    is_left_running = task.is_closed and facts.check_result == CheckResult.RUNNING
    return {**sizes, "check": None if is_left_running else facts.check_result or None}


def tasks_json(tasks: Iterable[Task]) -> list[Json]:
    loaded = attention.load(tasks)
    prefetch_related_objects(loaded, "dependencies")
    return [task_json(task) for task in loaded]


def message_json(message: Message) -> Json:
    found: Json = {"id": message.pk, "role": message.role, "text": message.text}
    if message.role in (Role.TOOL, Role.SETUP):
        tool = message.tool
        found["tool"] = api.as_json(tool, "kind", "title", "peek", "state")
    elif message.role == Role.CARD:
        card = message.card
        found["card"] = api.as_json(card, "kind", "state", "replies") | card.content
        if rule := permission_rules.offered_by(card):
            found["card"]["rule"] = rule.label
    elif message.role == Role.DIVIDER:
        found["summary"] = None if message.handoff.is_pending else message.handoff.summary
    elif message.role == Role.SUGGESTION:
        found["suggestedTaskId"] = message.suggestion_id
    elif message.role == Role.EDIT:
        edit = message.edit
        found["edit"] = {
            "state": edit.state,
            "before": _edited(edit.before),
            "after": _edited(edit.after),
        }
    if message.undo_id:
        found["undoCheckpointId"] = message.undo_id
    if message.sub_agent:
        found["subAgent"] = message.sub_agent
    if message.role == Role.USER and (attached := message.attachments.all()):
        found["attachments"] = [attachment_json(each) for each in attached]
    return found


def _edited(values: Json) -> Json:
    return {
        api.camel_case(name): Priority(value).name.lower() if name == "priority" else value
        for name, value in values.items()
    }


def attachment_json(attachment: Attachment) -> Json:
    return {"id": attachment.pk, "name": attachment.name, "size": attachment.size}


def usage_json(total: Total) -> Json:
    return {
        "inputTokens": total.input_tokens,
        "cachedTokens": total.cached_tokens,
        "outputTokens": total.output_tokens,
        "costUsd": None if total.unpriced else float(total.known_cost),
        "estimated": total.estimated,
    }


def page_json(page: Page) -> Json:
    return {"messages": [message_json(each) for each in page.messages], "before": page.before}


def turn_json(turn: Turn) -> Json:
    return {
        "id": turn.pk,
        "outcome": turn.outcome,
        "failure": turn.failure or None,
        "usage": usage_json(turn.total),
    }


def changes_json(changes: Changes | None) -> Json:
    if changes is None:
        return {"tree": None, "base": None, "files": []}
    files = [
        {
            "path": file.path,
            "status": file.status,
            "additions": file.additions,
            "deletions": file.deletions,
            **({"oldPath": file.old.path} if file.status == "renamed" else {}),
        }
        for file in changes.files
    ]
    return {"tree": changes.tree, "base": changes.base, "files": files}
