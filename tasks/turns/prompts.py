"""The words that a turn sends to its agent."""

from collections.abc import Sequence

from tasks.models import CardKind, Message, Role, Task, Turn

_CARRY_ON = (
    "Your last turn ended before it had finished. Check what state the work is in, then carry on."
)


def opening(task: Task) -> str:
    if task.description.lstrip().startswith(task.title.removesuffix("…")):
        return task.description
    return f"{task.title}\n\n{task.description}".rstrip()


def instructions(task: Task) -> str:
    sections = [
        f"You are working on one task of the project “{task.project.name}”, in a git worktree "
        f"made for it, on the branch {task.branch}. Stay in this worktree and on this branch. "
        f"The person reviews your changes and Orchestrator merges them into {task.base_branch}, "
        "so do not merge or push them yourself. You need not commit: uncommitted and untracked "
        "files are included."
    ]
    if task.project.context:
        sections.append(f"The person's notes on this project:\n\n{task.project.context}")
    return "\n\n".join(sections)


def for_turn(turn: Turn, undelivered: Sequence[Message]) -> str:
    has_new_words = any(message.turn_id == turn.pk for message in undelivered)
    parts = []
    for message in undelivered:
        words = message.text if message.role == Role.USER else _late_answer(message)
        if has_new_words and message.turn_id != turn.pk:
            note = "sent before the message below, but it did not reach you"
            words = f'<earlier_message note="{note}">\n{words}\n</earlier_message>'
        parts.append(words)
    return "\n\n".join(parts) or _CARRY_ON


def _late_answer(message: Message) -> str:
    """An answer that no running turn was waiting for."""
    card = message.card
    if card.kind == CardKind.QUESTION:
        return "\n\n".join(
            f"You asked: {asked}\nThe answer:\n{reply}" for asked, reply in card.exchanges
        )
    if card.kind == CardKind.PLAN:
        verdict = "The plan is approved. Carry it out." if card.allowed else "Revise the plan."
    else:
        decision = "The person allows it; it has not run yet." if card.allowed else "It is denied."
        verdict = f"You asked for permission:\n<request>\n{message.text}\n</request>\n{decision}"
    return f"{verdict}\n\n{card.note}".rstrip()
