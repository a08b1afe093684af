"""Runs a project's setup command in a worktree, with its output in the transcript as it comes."""

import os
import subprocess
import tempfile
import time
from contextlib import suppress
from typing import IO

from agents.tool_use import PEEK_LENGTH, ToolKind
from orchestrator.core import db
from orchestrator.core.errors import Refusal
from orchestrator.core.processes import Owner
from orchestrator.core.text import first_line, storable, without_terminal_codes
from tasks import transcript
from tasks.events import publish_message
from tasks.models import Message, Role, ToolCall, ToolState, Turn
from tasks.places import Place

SETUP_SECONDS = 30 * 60
LOG_BYTES = 30_000


def run(turn: Turn, owner: Owner) -> None:
    task = turn.task
    command = task.project.setup_command
    with db.write():
        message = transcript.add(task, Role.SETUP, "", turn=turn)
        peek = first_line(command, PEEK_LENGTH)
        ToolCall.objects.create(
            message=message, kind=ToolKind.COMMAND, title="Setup", peek=peek, detail=command
        )
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(
            ["bash", "-e", "-c", command],
            cwd=task.folder,
            env=Place.of(task).environment() | owner.environment,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        deadline = time.monotonic() + SETUP_SECONDS
        while (
            process.poll() is None and time.monotonic() < deadline and not owner.cancelled.is_set()
        ):
            with suppress(subprocess.TimeoutExpired):
                process.wait(timeout=0.2)
            _show(message, log)
        if (status := process.poll()) is None:
            owner.end_processes()
            process.wait()
        _show(message, log, ToolState.OK if status == 0 else ToolState.FAILED)
    if status != 0:
        ending = (
            f"exited with status {status}"
            if status
            else f"did not finish in {SETUP_SECONDS // 60} minutes"
        )
        raise Refusal("setup_failed", f"The setup command {ending}, so the agent has not started.")


def _show(message: Message, log: IO[bytes], state: ToolState = ToolState.RUNNING) -> None:
    # pread, because the command shares this file's position.
    start = max(0, os.fstat(log.fileno()).st_size - LOG_BYTES)
    tail = without_terminal_codes(os.pread(log.fileno(), LOG_BYTES, start).decode(errors="replace"))
    # A progress bar redraws its line after a carriage return.
    text = storable("\n".join(line.rstrip("\r").rpartition("\r")[2] for line in tail.split("\n")))
    if text != message.text or state != ToolState.RUNNING:
        message.text = text
        with db.write():
            message.save(update_fields=["text"])
            ToolCall.objects.filter(pk=message.pk).update(state=state)
            publish_message(message.task_id, message.pk)
