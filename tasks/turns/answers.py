"""Takes the person's answer to a card.

Delivery: exactly one answer is stored. The turn that asked gets it if it still runs; otherwise
the answer starts a turn, and reaches the agent as a message.
"""

from collections.abc import Sequence
from typing import Any

from agents.contract import Mode
from orchestrator.core import db
from orchestrator.core.errors import BadInput, Refusal
from orchestrator.core.lookup import find
from projects import sandbox_settings
from tasks import permission_rules
from tasks.events import publish_message
from tasks.forms import MESSAGE_LENGTH
from tasks.models import Card, CardKind, CardState, Task
from tasks.permission_rules import Scope
from tasks.turns import lifecycle

_YES = ("allow", "approve", "yes")
_NO = ("deny", "reject", "no")


def answer_with_text(
    task: Task, replies: Sequence[str], card_id: int | None = None, remember: str = ""
) -> None:
    """Answer a card with text. Any reply but a yes denies a permission or a plan.

    A reply that is not a plain yes or no is passed to the agent as a note.
    """
    card = find(task.cards.all(), card_id) if card_id else _first_open(task)
    word = replies[0].lower()
    if remember:
        if word not in _YES:
            raise BadInput("invalid", "remember: only “allow” can be remembered.")
        return allow_always(card, remember)
    if card.kind == CardKind.QUESTION:
        return answer_questions(card, replies)
    return decide(card, allowed=word in _YES, note="" if word in _YES + _NO else replies[0])


def _first_open(task: Task) -> Card:
    still_open = task.cards.filter(state=CardState.OPEN)
    if card := still_open.holding_up_a_turn().first() or still_open.first():
        return card
    raise Refusal("no_open_question", "This task is not waiting for an answer.")


def answer_questions(card: Card, replies: Sequence[str]) -> None:
    asked = len(card.content["questions"])
    if len(replies) != asked or not all(replies):
        wanted = "an answer" if asked == 1 else f"an answer to each of the {asked} questions"
        raise BadInput("incomplete_answer", f"Choose or write {wanted}.")
    with db.write(durable=True):
        _store(card, replies=list(replies))


def decide(card: Card, *, allowed: bool, note: str = "", mode: str = "") -> None:
    """Allow or deny a tool call or a plan. An approved plan runs in permission mode `mode`."""
    with db.write(durable=True):
        _store(card, allowed=allowed, replies=[note] if note else [])
        if card.kind == CardKind.PLAN and allowed:
            usual = card.task.project.default_mode
            chosen = mode or (Mode.ASK.value if usual == Mode.PLAN else usual)
            Task.objects.filter(pk=card.task_id).update(permission_mode=chosen)


def allow_always(card: Card, scope: str) -> None:
    """Save the card's rule, and allow every open request that it covers."""
    with db.write(durable=True):
        permission_rules.save(card, scope)
        decide(card, allowed=True)
        rule, task = permission_rules.offered_by(card), card.task
        within = {"task": task.pk} if scope == Scope.TASK else {"task__project": task.project_id}
        for other in Card.objects.filter(state=CardState.OPEN, task__trashed_at=None, **within):
            if permission_rules.offered_by(other) == rule:
                decide(other, allowed=True)


def allow_with_path(card: Card) -> None:
    """Allow the call, and from now on the path that the sandbox refused it."""
    with db.write(durable=True):
        sandbox_settings.allow_path(card.task.project, card.content.get("denial") or {})
        decide(card, allowed=True)


def _store(card: Card, **answer: Any) -> None:
    if sum(map(len, answer["replies"])) > MESSAGE_LENGTH:
        raise BadInput("too_long", f"An answer can have at most {MESSAGE_LENGTH:,} characters.")
    task = card.task
    still_open = task.cards.filter(pk=card.pk, state=CardState.OPEN)
    if not still_open.update(
        state=CardState.ANSWERED, reply_text="\n".join(answer["replies"]), **answer
    ):
        raise Refusal("already_answered", "This has already been answered or withdrawn.")
    task.messages.filter(pk=card.pk).update(awaits_delivery=True)
    publish_message(task.pk, card.pk)
    task.announce()
    if not task.turns.live().exists() and not task.cards.holding_up_a_turn().exists():
        lifecycle.begin(task)
