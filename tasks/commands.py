"""The /commands that a task's agent offers, and whether a typed one can run."""

import os
import time
from pathlib import Path

from agents import accounts, inquiries, registry, typed_text
from agents.contract import Workplace
from agents.sessions import Command
from orchestrator.core.errors import BadInput
from projects.models import Project
from tasks.models import Task

CLEAR = Command("clear", "End this session, and go on from a summary of it")
_FRESH_SECONDS = 30
_listed: dict[tuple[str, Path, bool], tuple[float, list[Command]]] = {}


def workplace(project: Project, agent: str, task: Task | None = None) -> Workplace:
    """The task's worktree or, until it has one, the person's checkout."""
    folder = task.checkout.folder if task and task.checkout.is_on_disk else project.folder
    is_trusted = task.checkout.is_trusted if task else project.trusted
    return Workplace(folder, is_trusted, accounts.account(registry.get(agent)))


def offered(project: Project, agent: str, task: Task | None = None) -> list[Command]:
    usable = [each for each in _read(agent, workplace(project, agent, task)) if not each.objection]
    return [*usable, *([CLEAR] if task else [])]


def require_runnable(project: Project, agent: str, text: str, task: Task | None = None) -> None:
    """Refuse a command that cannot work, so that it spends no turn. Other text passes."""
    if not (name := typed_text.command_in(text)[0]):
        return
    place = workplace(project, agent, task)
    began = time.monotonic()
    command = _find(name, _read(agent, place)) or _find(name, _read(agent, place, since=began))
    if command is None:
        if any(os.path.lexists(folder / name) for folder in (Path("/"), place.directory)):
            return
        need = "to be committed" if project.trusted else "you to trust it"
        raise BadInput(
            "unknown_command",
            f"{registry.label(agent)} has no command /{name} that works here. "
            f"The repository’s own need {need}. To send this as text, start with another word.",
        )
    if command.objection:
        raise BadInput("unusable_command", f"/{name} does not work here. {command.objection}")
    if mention := typed_text.mention_outside(place.directory, text):
        raise BadInput("outside_the_worktree", f"@{mention} is outside the task’s worktree.")


def _find(name: str, listed: list[Command]) -> Command | None:
    by_alias = (each for each in listed if name in each.aliases)
    return next((each for each in listed if each.name == name), None) or next(by_alias, None)


def _read(agent: str, place: Workplace, since: float | None = None) -> list[Command]:
    """Asking takes a second, so an answer serves for a while, unless it is from before `since`."""
    driver, key = registry.get(agent), (agent, place.directory, place.trusted)
    if not driver.capabilities.commands:
        return []
    oldest = time.monotonic() - _FRESH_SECONDS
    for each, (read_at, _) in list(_listed.items()):
        if read_at < oldest:
            _listed.pop(each, None)
    if (known := _listed.get(key)) is None or known[0] < (since or oldest):
        found = inquiries.ask(driver.list_commands, place)
        known = _listed[key] = time.monotonic(), found
    return known[1]
