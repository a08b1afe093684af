"""Runs a project's setup command in a worktree, with its output in the transcript as it comes."""

from functools import partial

from agents.tool_use import PEEK_LENGTH, ToolKind
from orchestrator.core import db, shell_command
from orchestrator.core.errors import Refusal
from orchestrator.core.processes import Owner
from orchestrator.core.text import first_line
from tasks import transcript
from tasks.events import publish_message
from tasks.models import Message, Role, ToolCall, ToolState, Turn
from tasks.places import Place

SETUP_SECONDS = 30 * 60


def run(turn: Turn, owner: Owner) -> None:
    task = turn.task
    command = task.project.setup_command
    with db.write():
        message = transcript.add(task, Role.SETUP, "", turn=turn)
        peek = first_line(command, PEEK_LENGTH)
        ToolCall.objects.create(
            message=message, kind=ToolKind.COMMAND, title="Setup", peek=peek, detail=command
        )
    env, show = Place.of(task).environment(), partial(_show, message)
    status = shell_command.run(command, task.folder, env, owner, seconds=SETUP_SECONDS, show=show)
    show(message.text, ToolState.OK if status == 0 else ToolState.FAILED)
    if status != 0:
        ending = (
            f"exited with status {status}"
            if status
            else f"did not finish in {SETUP_SECONDS // 60} minutes"
        )
        raise Refusal("setup_failed", f"The setup command {ending}, so the agent has not started.")


def _show(message: Message, text: str, state: ToolState = ToolState.RUNNING) -> None:
    message.text = text
    with db.write():
        message.save(update_fields=["text"])
        ToolCall.objects.filter(pk=message.pk).update(state=state)
        publish_message(message.task_id, message.pk)
