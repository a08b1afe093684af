"""Opens and withdraws cards: an agent's questions, permission requests and plans."""

import json
from dataclasses import asdict
from typing import Any

from agents.events import Permission, PlanProposed, Question
from orchestrator.core import db, events
from orchestrator.core.text import storable
from tasks import transcript
from tasks.events import TaskChanged, publish_message
from tasks.models import Card, CardKind, CardState, Role, Task, Turn


def open_card(turn: Turn, about: Permission | PlanProposed | tuple[Question, ...]) -> Card:
    content: dict[str, Any] = {}
    match about:
        case Permission(use=use):
            kind, text, content = CardKind.PERMISSION, f"{use.title} {use.detail}", asdict(about)
            if not about.denial:
                del content["denial"]
        case PlanProposed(text=text):
            kind = CardKind.PLAN
        case _:
            kind, text = CardKind.QUESTION, "\n".join(question.text for question in about)
            content = {"questions": [asdict(question) for question in about]}
    content = json.loads(storable(json.dumps(content, ensure_ascii=False)))
    with db.write():
        if kind == CardKind.PLAN:
            _withdraw(turn.task, [kind])
        message = transcript.add(turn.task, Role.CARD, text, turn=turn)
        events.publish(TaskChanged(turn.task_id))
        return Card.objects.create(message=message, task=turn.task, kind=kind, content=content)


def withdraw_open(task: Task, *, keep_plans: bool = False) -> None:
    _withdraw(task, [kind for kind in CardKind if not (keep_plans and kind == CardKind.PLAN)])


def _withdraw(task: Task, kinds: list[CardKind]) -> None:
    with db.write():
        still_open = task.cards.filter(state=CardState.OPEN, kind__in=kinds)
        for message_id in still_open.values_list("pk", flat=True):
            publish_message(task.pk, message_id)
        still_open.update(state=CardState.WITHDRAWN)
