"""What happened in a task's earlier sessions, as text for the agent that takes over."""

from collections.abc import Iterator

from django.db.models import QuerySet

from orchestrator.core.text import clip, quoted
from tasks.models import Card, CardKind, CardState, Handoff, Message, Role, Task, ToolState

MOST_DENIALS = 20
_REQUEST_CHARACTERS = 1000
_NOTE_CHARACTERS = 4000
_PLAN_CHARACTERS = 50_000
_SPEAKERS = {
    Role.USER: "Person",
    Role.ASSISTANT: "Agent",
    Role.TODOS: "To-do list",
    Role.NOTICE: "Notice",
    Role.ERROR: "Error",
}
_TOOL_SPEAKERS: dict[str, str] = {
    ToolState.OK: "Tool",
    ToolState.DENIED: "Tool (denied, so it did not run)",
    ToolState.FAILED: "Tool (failed, or was refused)",
}


def as_text(handoff: Handoff) -> str:
    """The transcript of the session that `handoff` ended."""
    previous = handoff.task.handoffs.filter(pk__lt=handoff.pk).last()
    span = (previous.pk if previous else 0, handoff.pk)
    messages = handoff.task.messages.for_display().filter(pk__range=span, sub_agent="")
    not_run = _calls_not_allowed(messages)
    lines = (_line(message, not_run) for message in messages.iterator(chunk_size=500))
    return "\n\n".join(filter(None, lines))


def decisions(task: Task) -> Iterator[str]:
    """The denials and the latest plan, word for word, because a summary may leave them out."""
    cards = task.cards.select_related("message").order_by("-pk")
    if denied := list(cards.filter(kind=CardKind.PERMISSION, allowed=False)[:MOST_DENIALS]):
        text = "\n\n".join(_exchange(card) for card in reversed(denied))
        yield quoted("denied", text, "the person refused these, so they did not run")
    if plan := cards.filter(kind=CardKind.PLAN).first():
        yield quoted("plan", _exchange(plan), "the latest one; the handoff says what is done")


def _calls_not_allowed(messages: QuerySet[Message]) -> dict[int, str]:
    """Why each tool call did not run, by message id.

    A card does not store its call's id, so it is matched to the nearest call that looks the same.
    """
    reasons: dict[int, str] = {}
    for asked in messages.filter(card__kind=CardKind.PERMISSION).exclude(card__allowed=True):
        use = asked.card.content["use"]
        alike = messages.filter(
            turn=asked.turn_id, tool__title=use["title"], tool__peek=use["peek"]
        )
        calls = set(alike.exclude(tool__state=ToolState.OK).values_list("pk", flat=True))
        if distances := [(abs(pk - asked.pk), pk) for pk in calls - reasons.keys()]:
            reasons[min(distances)[1]] = "denied" if asked.card.allowed is False else "not allowed"
    return reasons


def _line(message: Message, not_run: dict[int, str]) -> str:
    if message.role == Role.CARD:
        card = message.card
        is_routine = card.kind == CardKind.PERMISSION and card.allowed and not card.note
        return "" if is_routine and not message.awaits_delivery else _exchange(card)
    if message.pk in not_run:
        return f"Tool ({not_run[message.pk]}, so it did not run): {message.text}"
    if message.role == Role.TOOL:
        return f"{_TOOL_SPEAKERS.get(message.tool.state, 'Tool (cut short)')}: {message.text}"
    if not (speaker := _SPEAKERS.get(Role(message.role))):
        return ""
    files = "".join(f"\n(attached: {each.path})" for each in message.attachments.all())
    return f"{speaker}: {message.text}{files}"


def _exchange(card: Card) -> str:
    """A card and its answer, as text."""
    message, replies = card.message, " ".join(card.replies)
    if card.kind == CardKind.PERMISSION:
        asked = f"Agent asked permission: {clip(message.text, _REQUEST_CHARACTERS)}"
        answer = f"{'Allowed' if card.allowed else 'Denied'}. {clip(replies, _NOTE_CHARACTERS)}"
    elif card.kind == CardKind.PLAN:
        asked = f"Agent's plan: {clip(message.text or _reply_beside(message), _PLAN_CHARACTERS)}"
        answer = f"{'Approved' if card.allowed else 'Not approved'}. {replies}"
    else:
        asked, answer = f"Agent's question: {message.text}", replies
    if card.state != CardState.ANSWERED:
        return f"{asked}\n(The person has not answered.)"
    return f"{asked}\nPerson: {answer}".rstrip()


def _reply_beside(plan: Message) -> str:
    """A plan's card has no text of its own if the agent gave the plan in its reply."""
    replies = Message.objects.filter(turn=plan.turn_id, role=Role.ASSISTANT, sub_agent="")
    texts = replies.values_list("text", flat=True)
    return texts.filter(pk__lt=plan.pk).last() or texts.first() or ""
