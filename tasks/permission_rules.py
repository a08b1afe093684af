"""Saves and applies what the person has chosen always to allow."""

from dataclasses import asdict

from django.db import models
from django.db.models import Q

from agents import rules
from agents.events import Permission
from agents.rules import Rule
from agents.tool_use import ToolUse
from orchestrator.core import db
from orchestrator.core.errors import Refusal
from tasks.models import Card, CardKind, PermissionRule, Task


class Scope(models.TextChoices):
    TASK = "task"
    PROJECT = "project"


def offered_by(card: Card) -> Rule | None:
    if card.kind != CardKind.PERMISSION or card.content.get("denial"):
        return None
    return rules.for_use(ToolUse(**card.content["use"]), card.content.get("reason", ""))


def save(card: Card, scope: str) -> None:
    if not (rule := offered_by(card)):
        raise Refusal("cannot_remember", "This can be allowed only once at a time.")
    task = card.task if scope == Scope.TASK else None
    with db.write(durable=True):
        card.task.project.permission_rules.get_or_create(task=task, **asdict(rule))


def allows(task: Task, permission: Permission) -> bool:
    if permission.denial or not (rule := rules.for_use(permission.use, permission.reason)):
        return False
    return task.project.permission_rules.filter(
        Q(task=None) | Q(task=task), **asdict(rule)
    ).exists()


def remove(rule: PermissionRule) -> None:
    with db.write(durable=True):
        rule.delete()
