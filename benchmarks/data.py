"""Long histories, written straight to the database. The same every time."""

import random
from itertools import cycle, islice

from django.utils import timezone

from orchestrator.core import db
from tasks.models import Message, Role, Status, Task, ToolCall, ToolState, Turn, TurnState
from worktrees.models import Checkout

_VOCABULARY = """
    the a of to and in that it with for parser request handler cache token session retry branch
    commit worktree schema index query render template stream cursor worker queue timeout test
"""
_WORDS = _VOCABULARY.split()
# 10% from the person, 20% Markdown, 20% code and 50% tool cards.
_MIX = ["user", "tool", "markdown", "tool", "code", "tool", "tool", "markdown", "tool", "code"]
_STATUSES = [Status.DONE] * 12 + [Status.NOT_STARTED] * 5 + [Status.IN_PROGRESS] * 2
_STATUSES += [Status.IN_REVIEW]
_random = random.Random(0)


def _words(count: int) -> str:
    return " ".join(_random.choices(_WORDS, k=count))


def _text(kind: str, number: int) -> str:
    if kind == "markdown":
        points = "".join(f"- **{_words(2)}**: `{_words(1)}` {_words(9)}\n" for _ in range(3))
        return f"### {_words(4)}\n\n{_words(45)} item{number}.\n\n{points}"
    if kind == "code":
        lines = "".join(f"    {_words(1)}_{n} = load({number}, '{_words(3)}')\n" for n in range(12))
        return f"{_words(12)}:\n\n```python\ndef step_{number}(path):\n{lines}```"
    return f"{_words(14 if kind == 'user' else 4)} item{number}"


def add_messages(task_id: int, count: int) -> int:
    """Returns the id of the last."""
    roles = {"user": Role.USER, "tool": Role.TOOL}
    with db.write():
        messages = Message.objects.bulk_create(
            Message(task_id=task_id, role=roles.get(kind, Role.ASSISTANT), text=_text(kind, number))
            for number, kind in enumerate(islice(cycle(_MIX), count))
        )
        ToolCall.objects.bulk_create(
            ToolCall(
                message=each,
                kind="command",
                state=ToolState.OK,
                title="Bash",
                peek=each.text,
                output=_words(120),
            )
            for each in messages
            if each.role == Role.TOOL
        )
    return messages[-1].pk


def add_tasks(project_id: int, count: int) -> None:
    """60% done, 25% not started and 15% under way. The newest 20 of those need the person."""
    common = {"project_id": project_id, "agent": "demo", "permission_mode": "auto"}
    ended_at = timezone.now()
    with db.write():
        tasks = Task.objects.bulk_create(
            Task(
                title=_words(6), description=_words(60), status=status, checkout=checkout, **common
            )
            for status, checkout in zip(
                cycle(_STATUSES),
                Checkout.objects.bulk_create(Checkout(project_id=project_id) for _ in range(count)),
                strict=False,
            )
        )
        Turn.objects.bulk_create(
            Turn(task=task, state=TurnState.OK, ended_at=ended_at, last_words=_words(20))
            for task in tasks
            if task.status != Status.NOT_STARTED
        )
        everything = Task.objects.filter(project=project_id)
        everything.update(seen_at=timezone.now())
        newest = everything.filter(status=Status.IN_PROGRESS).order_by("-pk").values("pk")[:20]
        Task.objects.filter(pk__in=newest).update(seen_at=ended_at.replace(year=2000))
