r"""The directives that the demo agent and the tests' scripted model server both play.

    @say TEXT            say TEXT; \n is a line break, here and in @write
    @think TEXT          think TEXT aloud
    @run COMMAND         run a shell command
    @write PATH TEXT     write a file
    @tool NAME JSON      call the tool whose name ends with NAME
    @ask QUESTION | A | B   ask the person, offering these options
    @todo A | B          set the to-do list; [x] marks an item done, and [>] begun
    @plan TEXT           propose a plan
    @stream N MS         say N pieces, MS milliseconds apart, each "[index unix_time] "
    @sleep SECONDS       pause
    @fail STATUS [KIND]  fail as a model server would

A directive counts only at the start of a line, outside ``` fences and <tag>...</tag> blocks, so
that a prompt which quotes an earlier one does not play it again.
"""

import json
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from agents.events import Todo

FAILURE_KINDS = ("auth", "usage", "rate", "context", "invalid", "overloaded", "server")
_KIND_OF_STATUS = {400: "context", 401: "auth", 429: "usage", 529: "overloaded"}
_TODO_STATES: dict[str, Any] = {"[x]": "completed", "[>]": "in_progress"}
_FORMS = {
    **dict.fromkeys(["say", "think", "run", "write", "tool", "ask", "todo", "plan"], ".+"),
    "sleep": r"\d*\.?\d+",
    "stream": r"\d+ +\d*\.?\d+",
    "fail": rf"[45]\d\d( +({'|'.join(FAILURE_KINDS)}))?",
}
_DIRECTIVE = re.compile(rf"^@({'|'.join(_FORMS)})[ \t]++(.*)", re.MULTILINE)
_QUOTED = re.compile(r"^(`{3,}).*?^\1|^<([A-Za-z][\w-]*)[^>\n]*>.*?</\2>", re.MULTILINE | re.DOTALL)


class ScriptError(ValueError):
    pass


@dataclass(frozen=True)
class Directive:
    verb: str
    rest: str

    @property
    def text(self) -> str:
        return self.rest.replace("\\n", "\n")

    def check(self) -> None:
        if not re.fullmatch(_FORMS[self.verb], self.rest):
            raise ScriptError(f"cannot read @{self.verb} {self.rest}")

    def file(self) -> tuple[str, str]:
        path, _, content = self.text.partition(" ")
        return path, content + "\n"

    def question(self) -> tuple[str, list[str]]:
        question, *options = (part.strip() for part in self.rest.split("|"))
        return question, options

    def todos(self) -> list[Todo]:
        items = [item.strip() for item in self.rest.split("|")]
        return [
            Todo(re.sub(r"^\[.\] ", "", item), _TODO_STATES.get(item[:3], "pending"))
            for item in items
        ]

    def tool(self) -> tuple[str, Any]:
        name, _, arguments = self.rest.partition(" ")
        try:
            return name, json.loads(arguments or "{}")
        except ValueError as error:
            raise ScriptError(f"cannot read @tool {self.rest}") from error

    def failure(self) -> tuple[int, str]:
        status, *kind = self.rest.split()
        return int(status), kind[0] if kind else _KIND_OF_STATUS.get(int(status), "server")

    def pieces(self) -> Iterator[float | str]:
        """The steps of a directive that speaks or waits: seconds to pause, and text to say."""
        if self.verb == "sleep":
            yield float(self.rest)
        elif self.verb in ("say", "think"):
            yield from re.findall(r"\s*\S+", self.text.rstrip())
        elif self.verb == "stream":
            count, milliseconds = self.rest.split()
            for index in range(int(count)):
                yield float(milliseconds) / 1000
                yield f"[{index} {time.time():.6f}] "


def unquoted(prompt: str) -> str:
    return _QUOTED.sub("", prompt)


def parse(prompt: str) -> list[Directive]:
    return [Directive(verb, rest.rstrip()) for verb, rest in _DIRECTIVE.findall(unquoted(prompt))]
