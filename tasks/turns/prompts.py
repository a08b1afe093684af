"""Builds the prompt and the instructions that a turn sends to its agent."""

from collections.abc import Iterator, Sequence

from agents import typed_text
from orchestrator.core.text import clip, quoted
from tasks import hooks
from tasks.models import CardKind, Message, Role, Task, Turn, TurnState
from tasks.turns import session_record

_UNFINISHED: dict[str, str] = {
    TurnState.INTERRUPTED: "Your last turn was interrupted by a restart, which ended its commands.",
    TurnState.FAILED: "Your last turn failed before it had finished.",
    TurnState.STOPPED: "The person stopped your last turn, and now asks you to go on.",
}
_CARRY_ON = "Check what state the work is in, then carry on."


def opening(task: Task) -> str:
    is_command = task.is_typed and typed_text.command_in(task.description)[0]
    if (
        is_command
        or task.issue_url
        or task.description.lstrip().startswith(task.title.removesuffix("…"))
    ):
        return task.description
    return f"{task.title}\n\n{task.description}".rstrip()


def instructions(task: Task) -> str:
    branch, base = task.checkout.branch, task.checkout.base_branch
    sections = [
        f"You are working on one task of the project “{task.project.name}”, in a git worktree "
        f"made for it, on the branch {branch}. Stay in this worktree and on this branch. "
        f"The person reviews your changes and Orchestrator merges them into {base}, "
        "so do not merge or push them yourself. You need not commit: uncommitted and untracked "
        "files are included."
    ]
    sections += filter(None, (section(task) for section in hooks.PROMPT_SECTIONS))
    if task.project.context and not (task.context_off or task.project.context_off):
        sections.append(f"The person's notes on this project:\n\n{task.project.context}")
    return "\n\n".join(sections)


def for_turn(turn: Turn, undelivered: Sequence[Message]) -> tuple[str, str]:
    """The prompt, and what the person typed, if their message is the last part of it."""
    parts = list(_earlier_sessions(turn.task))
    if notes := [message.text for message in undelivered if message.role == Role.NOTICE]:
        parts.append(quoted("meanwhile", "\n".join(dict.fromkeys(notes)), "from Orchestrator"))
    undelivered = [message for message in undelivered if message.role != Role.NOTICE]
    if not undelivered and (command := _failed_command(turn)):
        return typed_text.joined(*parts), command
    if turn.after_interruption or not any(each.role == Role.USER for each in undelivered):
        parts += _where_it_broke_off(turn)
    has_new_words = any(message.turn_id == turn.pk for message in undelivered)
    carry_on = [_CARRY_ON] if turn.after_interruption or not undelivered else []
    for message in undelivered:
        is_earlier = has_new_words and message.turn_id not in (turn.pk, None)
        if message.is_typed and message == undelivered[-1] and not is_earlier:
            ours, typed = in_two_parts(message)
            return typed_text.joined(*parts, *carry_on, ours), typed
        words = for_message(message)
        if is_earlier:
            words = quoted(
                "earlier_message", words, "sent before the message below, but it did not reach you"
            )
        parts.append(words)
    return typed_text.joined(*parts, *carry_on), ""


def in_two_parts(message: Message) -> tuple[str, str]:
    """What we say for a message, and what the person typed of it."""
    if message.is_typed and message.text:
        return _attached(message), message.text
    return for_message(message), ""


def for_message(message: Message) -> str:
    if message.role == Role.CARD:
        return _late_answer(message)
    if attached := _attached(message):
        return f"{message.text or 'See the attached files.'}\n\n{attached}"
    return message.text


def _attached(message: Message) -> str:
    paths = "\n".join(str(each.path) for each in message.attachments.all())
    return paths and quoted("attached_files", paths)


def _earlier_sessions(task: Task) -> Iterator[str]:
    """For a new session after the first: the task, the earlier handoffs, and past decisions."""
    if task.session or task.generation == 1:
        return
    yield "You are taking over a task from earlier sessions. Their work is in your worktree."
    yield quoted("task", opening(task))
    for handoff in task.handoffs.all():
        yield quoted("handoff", handoff.summary, f"session {handoff.generation}")
    yield from session_record.decisions(task)


def _failed_command(turn: Turn) -> str:
    """The last message, if it is a /command that has failed before its agent said anything."""
    said = turn.task.messages.filter(role__in=(Role.USER, Role.ASSISTANT, Role.TOOL)).last()
    if not (said and said.is_typed and typed_text.command_in(said.text)[0]):
        return ""
    previous = turn.task.turns.filter(pk__lt=turn.pk).last()
    return said.text if previous and previous.state == TurnState.FAILED else ""


def _where_it_broke_off(turn: Turn) -> Iterator[str]:
    previous = turn.task.turns.filter(pk__lt=turn.pk).last()
    remembers = turn.task.session or turn.task.generation > 1
    if previous and previous.state in _UNFINISHED and remembers:
        yield _UNFINISHED[previous.state]
        # An agent that was killed may not have saved what it had just been asked.
        request = turn.task.messages.filter(role=Role.USER, awaits_delivery=False).last()
        if request and not request.is_sent_once:
            yield quoted("last_request", clip(for_message(request), 8000), "perhaps partly done")


def _late_answer(message: Message) -> str:
    """The prompt text for a card that was answered after its turn had ended."""
    card = message.card
    if card.kind == CardKind.QUESTION:
        return "\n\n".join(
            f"You asked: {asked}\nThe answer:\n{reply}" for asked, reply in card.exchanges
        )
    if card.kind == CardKind.PLAN:
        verdict = "The plan is approved. Carry it out." if card.allowed else "Revise the plan."
    else:
        decision = "The person allows it; it has not run yet." if card.allowed else "It is denied."
        verdict = f"You asked for permission:\n{quoted('request', message.text)}\n{decision}"
    return f"{verdict}\n\n{card.note}".rstrip()
