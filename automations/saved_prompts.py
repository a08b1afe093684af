"""Prompts that the person keeps, for one project or for all."""

from typing import Any

from django.db.models import Q, QuerySet

from automations.models import SavedPrompt
from orchestrator.core import db
from projects.models import Project


def of(project: Project) -> QuerySet[SavedPrompt]:
    return SavedPrompt.objects.filter(Q(project=None) | Q(project=project))


def save(
    project: Project, known: SavedPrompt | None, for_all: bool = False, **values: Any
) -> SavedPrompt:
    values["project"] = None if for_all else project
    with db.write(durable=True):
        return SavedPrompt.objects.update_or_create(values, pk=known.pk if known else None)[0]


def remove(prompt: SavedPrompt) -> None:
    with db.write(durable=True):
        prompt.delete()
