"""Plays a script as one turn."""

import asyncio
import os
import re
import signal
import string
import uuid
from collections.abc import Awaitable, Callable
from contextlib import ExitStack, suppress
from datetime import UTC, datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import Any

from agents import events, tool_use, tools
from agents.contract import Host, Mode, TurnRequest
from agents.drivers.demo import script
from agents.drivers.demo.script import Directive, ScriptError
from agents.events import FailureKind, Option, Permission, Question, Session, TurnFailed, Verdict
from agents.tool_use import ToolKind
from orchestrator.core import patches
from orchestrator.core.sandbox import launching
from orchestrator.core.text import first_line

SCRIPTS_FOLDER = ".demo"
_SECONDS_PER_WORD = 0.025
_FAILURES = {
    "auth": FailureKind.LOGIN,
    "usage": FailureKind.USAGE_LIMIT,
    "rate": FailureKind.USAGE_LIMIT,
    "context": FailureKind.CONTEXT_FULL,
    "overloaded": FailureKind.SERVER_ERROR,
}


class Player:
    def __init__(self, request: TurnRequest, host: Host) -> None:
        self._request, self._host = request, host
        self._said = ""
        self._pace = 0.0
        self._resources = ExitStack()
        self._values: dict[str, str] = {}  # for $name in a repository's script

    async def play(self) -> None:
        self._host.report(events.SessionSaved(self._request.session or Session(str(uuid.uuid4()))))
        directives = script.parse(self._request.text) or self._repository_script()
        interjection = asyncio.create_task(self._host.next_interjection())
        try:
            while directives:
                directives[0].check()
                await self._perform(_filled_in(directives.pop(0), self._values))
                if interjection.done():  # the new message replaces the rest of the script
                    self._finish_text()
                    self._host.report(events.MessageTaken(interjection.result().message_id))
                    directives = script.parse(
                        f"{interjection.result().text}\n{interjection.result().typed}"
                    )
                    interjection = asyncio.create_task(self._host.next_interjection())
        except ScriptError as error:
            self._say(f"Script error: {error}")
        finally:
            interjection.cancel()
            self._resources.close()
        if not self._said:
            self._say("Done.")
        self._finish_text()

    def _repository_script(self) -> list[Directive]:
        """For a prompt with no directives: the script named after its first line, or `default`."""
        title = first_line(self._request.typed or self._request.prompt, 200)
        slug = "-".join(re.findall("[a-z0-9]+", title.lower()))[:60] or "note"
        for name in (slug, "default"):
            if (file := self._request.directory / SCRIPTS_FOLDER / f"{name}.txt").is_file():
                self._pace = _SECONDS_PER_WORD
                self._values = {"title": title, "slug": slug}
                return script.parse(file.read_text(encoding="utf-8"))
        return []

    async def _perform(self, directive: Directive) -> None:
        if directive.verb in ("say", "stream", "sleep"):
            await self._speak(directive)
            return
        self._finish_text()
        match directive.verb:
            case "think":
                self._host.report(events.TextFinished(directive.text, thinking=True))
            case "run":
                await self._call(
                    Permission(tool_use.command(directive.rest)), lambda: self._run(directive.rest)
                )
            case "write":
                await self._write(*directive.file())
            case "ask":
                question, options = directive.question()
                [reply] = await self._host.ask([Question(question, tuple(map(Option, options)))])
                self._values["answer"] = first_line(reply, 200)
            case "plan":
                self._host.report(events.PlanProposed(directive.text))
            case "tool":
                await self._use_tool(*directive.tool())
            case "todo":
                self._host.report(events.TodosChanged(tuple(directive.todos())))
            case "fail":
                status, kind = directive.failure()
                message = f"The script failed this turn with status {status}."
                resets_at = datetime.now(UTC) + timedelta(hours=1) if kind == "usage" else None
                raise TurnFailed(_FAILURES.get(kind, FailureKind.OTHER), message, resets_at)

    async def _speak(self, directive: Directive) -> None:
        if directive.verb == "say" and self._said:
            self._say("\n")
        for piece in directive.pieces():
            if isinstance(piece, str):
                self._say(piece)
            await asyncio.sleep(self._pace if isinstance(piece, str) else piece)

    def _say(self, text: str) -> None:
        self._said += text
        self._host.report(events.TextDelta(text))

    def _finish_text(self) -> None:
        if self._said:
            self._host.report(events.TextFinished(self._said))
        self._said = ""

    async def _use_tool(self, ending: str, arguments: Any) -> None:
        names = [spec.name for spec in self._request.tools if spec.name.endswith(ending)]
        if not names:
            raise ScriptError(f"no tool {ending} is offered")
        call_id = str(uuid.uuid4())
        if names[0] != tools.ASK_USER.name:  # a question is shown as a card instead
            self._host.report(events.ToolStarted(call_id, tool_use.other(names[0], arguments)))
        result = await self._host.call_tool(names[0], arguments)
        self._host.report(events.ToolFinished(call_id, result.text, result.failed))

    async def _write(self, path: str, content: str) -> None:
        directory = self._request.directory

        async def write() -> tuple[str, bool]:
            _write_file(directory / path, content)
            return "", False

        shown, diff = tool_use.shown_path(directory, path), patches.whole_file(content, "+")
        use = tool_use.describe(ToolKind.EDIT, "Write", shown, diff=diff)
        await self._call(Permission(use, *self._request.refusal_to_write(path)), write)

    async def _call(
        self, permission: Permission, act: Callable[[], Awaitable[tuple[str, bool]]]
    ) -> None:
        call_id, mode = str(uuid.uuid4()), self._request.mode
        self._host.report(events.ToolStarted(call_id, permission.use))
        verdict = Verdict(mode is not Mode.PLAN and not self._request.one_shot)
        if verdict.allowed and (permission.reason or mode is Mode.ASK):
            verdict = await self._host.request(permission)
        try:
            output, failed = await act() if verdict.allowed else ("This was not allowed.", True)
        except OSError as error:
            output, failed = str(error), True
        self._host.report(events.ToolFinished(call_id, output, failed))

    @cached_property
    def _sandbox_prefix(self) -> list[str]:
        shared = launching.shared_prefix(self._request.sandbox, self._request.environment)
        return self._resources.enter_context(shared)

    async def _run(self, command: str) -> tuple[str, bool]:
        shell = await asyncio.create_subprocess_exec(
            *(*self._sandbox_prefix, "bash", "-c", command),
            cwd=self._request.directory,
            env={**os.environ, **self._request.environment},
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.STDOUT,
            start_new_session=True,
        )
        try:
            output, _ = await shell.communicate()
        except asyncio.CancelledError:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(shell.pid, signal.SIGKILL)
            with suppress(TimeoutError):  # the wait lasts while a daemon holds the pipe
                await asyncio.wait_for(shell.wait(), 1)
            raise
        status = f"Exit code {shell.returncode}\n" if shell.returncode else ""
        return status + output.decode(errors="replace"), bool(status)


def _filled_in(directive: Directive, values: dict[str, str]) -> Directive:
    if not values or directive.verb == "run":  # the person's words never become part of a command
        return directive
    return Directive(directive.verb, string.Template(directive.rest).safe_substitute(values))


def _write_file(file: Path, content: str) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(content, encoding="utf-8")
