"""Codex's skills and commands. Its own terminal interface makes these same calls for them."""

import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from agents import typed_text
from agents.contract import Image, TurnRequest, Workplace
from agents.drivers.codex.server import AppServer, Json, ready
from agents.sessions import Command

_BUILT_IN = (
    Command("compact", "Condense the conversation to make room"),
    Command("goal", "Keep working until this goal is met; “clear” drops it"),
    Command("review", "Review the uncommitted changes, or what you describe"),
)
_SKILL_MENTION = re.compile(r"\$([\w:-]+)", re.ASCII)
_WORD_JOINER = "\u2060"


def list_commands(place: Workplace) -> list[Command]:
    with ready(place.account) as server:
        skills = _skills(server, place.directory)
    usable = (each for each in skills if place.trusted or each["scope"] != "repo")
    return [*(Command(each["name"], each["description"]) for each in usable), *_BUILT_IN]


def _skills(server: AppServer, directory: Path) -> list[Json]:
    [found] = server.call("skills/list", cwds=[str(directory)])["data"]
    return [each for each in found["skills"] if each["enabled"]]


class Messages:
    """Builds what a turn sends. Its methods may block."""

    def __init__(self, server: AppServer, request: TurnRequest) -> None:
        self._server, self._request = server, request

    @cached_property
    def _skill_names(self) -> set[str]:
        return {each["name"] for each in _skills(self._server, self._request.directory)}

    def input(self, text: str, typed: str = "", images: Sequence[Image] = ()) -> list[Json]:
        name, _ = typed_text.command_in(typed)
        files = typed_text.mentioned_files(self._request.directory, typed)
        if name and name in self._skill_names:
            typed = f"${typed.strip()[1:]}"
        whole = typed_text.joined(self._inert(text), typed, self._inert(files))
        attached = [{"type": "localImage", "path": str(image.path)} for image in images]
        return [*attached, {"type": "text", "text": whole}]

    def _inert(self, text: str) -> str:
        """Codex loads a skill wherever a message has $name, and cannot be told not to."""

        def parted(found: re.Match[str]) -> str:
            return f"${_WORD_JOINER}{found[1]}" if found[1] in self._skill_names else found[0]

        # A link, [$any](path), finds its skill by the path.
        return _SKILL_MENTION.sub(parted, text).replace("[$", f"[{_WORD_JOINER}$")

    def call_for_command(self) -> tuple[str, Json] | None:
        """The method and the parameters, if the turn is for a built-in command."""
        match typed_text.command_in(self._request.typed):
            case ("compact", _):
                return "thread/compact/start", {}
            case ("review", ""):
                return "review/start", {"target": {"type": "uncommittedChanges"}}
            case ("review", instructions):
                return "review/start", {"target": {"type": "custom", "instructions": instructions}}
            case ("goal", "clear"):
                return "thread/goal/clear", {}
            case ("goal", objective):  # with none, the last goal is taken up again
                return "thread/goal/set", {"objective": objective or None, "status": "active"}
        return None
