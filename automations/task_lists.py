"""Makes a task of each item in a pasted list."""

import re
from dataclasses import dataclass
from textwrap import dedent
from typing import Any

from agents import connections
from chains import planning
from orchestrator.core import db
from orchestrator.core.errors import BadInput
from orchestrator.core.text import first_line
from projects import inspection
from projects.models import Project
from tasks import actions
from tasks.models import Task
from tasks.turns.actions import send_message

MOST_ITEMS = 100
_TITLE_LENGTH = 80
_MARKED = re.compile(
    r"(?:(?:[-*+–—]|\(?\d{1,3}[.)])(?:\s+|$)|[•◦▪‣·]\s*|(?=\[[ xX]?\]\s|[☐☑☒]))"
    r"(?:(?P<box>\[[ xX]?\](?=\s|$)|[☐☑☒])\s*)?(?P<words>.*)"
)
_TICKED = ("[x]", "[X]", "☑", "☒")
_HEADING = re.compile(r"#{1,6}\s|[-*_=]{3,}$")


@dataclass(frozen=True)
class Item:
    first_line: str
    details: str

    @property
    def title(self) -> str:
        return first_line(self.first_line, _TITLE_LENGTH)

    @property
    def description(self) -> str:
        return f"{self.first_line}\n\n{self.details}".strip()


@dataclass(frozen=True)
class Parsed:
    items: list[Item]
    left_out: list[str]  # ticked items, headings, and what stands before the list


def parse(text: str) -> Parsed:
    """With no bullets or numbers, each line that is not indented is an item."""
    lines = [re.sub(r"^[ \t\xa0]+", _as_spaces, line).rstrip() for line in text.split("\n")]
    depths = [_depth(line) for line in lines if _MARKED.match(line.lstrip())]
    plain = [line for line in lines if line and not _HEADING.match(line.lstrip())]
    top = min(map(_depth, plain), default=0)
    # Indented bullets under several plain lines are those lines' details.
    is_marked = bool(depths) and (
        min(depths) == top or sum(_depth(each) == top for each in plain) < 2
    )
    top = min(depths) if is_marked else top
    found: list[tuple[str, bool, list[str]]] = []
    left_out, is_in_code = [], False
    for line in lines:
        words, is_top = line.lstrip(), line and _depth(line) <= top + 1 and not is_in_code
        marked = _MARKED.match(words)
        is_in_code ^= words.startswith("```")
        if is_top and _HEADING.match(words):
            left_out.append(words)
        elif is_top and (marked or not is_marked) and not words.startswith("```"):
            is_ticked = bool(marked and marked["box"] in _TICKED)
            found.append((marked["words"] if marked else words, is_ticked, []))
        elif found:
            found[-1][2].append(line)
        elif words:
            left_out.append(words)
    wanted = [(head, dedent("\n".join(rest)).strip()) for head, ticked, rest in found if not ticked]
    items = [Item(head or first_line(rest, 200), rest) for head, rest in wanted if head or rest]
    return Parsed(items, [*left_out, *(head for head, ticked, _ in found if ticked)])


def _as_spaces(indent: re.Match[str]) -> str:
    return " " * len(indent[0].expandtabs(4))


def _depth(line: str) -> int:
    return len(line) - len(line.lstrip())


def create(project: Project, text: str, start: str = "", **choices: Any) -> list[Task]:
    """Either every task is made, or none. Each is sent as text, even if it starts with a slash."""
    if not 0 < len(items := parse(text).items) <= MOST_ITEMS:
        raise BadInput("invalid", f"The list has {len(items)} open items. Give 1 to {MOST_ITEMS}.")
    choices = {name: value for name, value in choices.items() if value}
    choices |= connections.settle_choices(project.default_choices, choices)
    fields = [{"title": each.title, "description": each.description, **choices} for each in items]
    if start == "chain":
        return [step.task for step in planning.create(project, fields).stack()]
    if start == "together":
        inspection.base_tip(project, project.base_branch)
    with db.write(durable=True):
        tasks = [actions.create_task(project, **each) for each in fields]
    for task in tasks if start == "together" else ():
        send_message(task)
    return tasks
