import json
from contextlib import suppress

from django import template
from django.utils.html import escape

from agents import spending
from agents.models import Preferences
from agents.rules import Rule
from agents.tool_use import ToolKind
from orchestrator.core import patches
from orchestrator.core.patches import Line
from orchestrator.core.text import clip
from orchestrator.core.trees import SUBMODULE_MODE
from tasks import hooks, permission_rules
from tasks.models import Activity, Card, Task, ToolCall, Turn, TurnState
from tasks.panes import Pane
from worktrees import confinement
from worktrees.changes import FileChange
from worktrees.diffs import listing
from worktrees.diffs.file_diff import Row
from worktrees.models import WorktreePreferences

register = template.Library()

MOST_PATCH_ROWS = 1000
_MOST_PATCH_CHARACTERS = 2**20

_ACTIVITY_ICONS = {
    Activity.NOT_STARTED: "circle-dashed",
    Activity.SUGGESTED: "lightbulb",
    Activity.BLOCKED: "lock",
    Activity.SCHEDULED: "calendar-clock",
    Activity.IN_REVIEW: "eye",
    Activity.WAITING: "clock",
    Activity.WORKING: "loader-circle",
    Activity.QUESTION: "circle-question-mark",
    Activity.PERMISSION: "shield",
    Activity.PLAN: "list-checks",
    Activity.FAILED: "circle-alert",
    Activity.INTERRUPTED: "circle-alert",
    Activity.STOPPED: "circle-pause",
    Activity.FINISHED: "circle-dot",
    Activity.MERGED: "git-merge",
    Activity.DONE: "circle-check",
    Activity.CANCELLED: "ban",
}
_TOOL_ICONS = {
    "command": "terminal",
    "edit": "file-pen",
    "read": "file-text",
    "search": "search",
    "web": "globe",
    "agent": "bot",
}
_MODE_NAMES = {
    "100644": "regular file",
    "100755": "executable",
    "120000": "symbolic link",
    SUBMODULE_MODE: "submodule",
}


@register.filter
def activity_icon(activity: Activity) -> str:
    return _ACTIVITY_ICONS[activity]


@register.filter
def stranded_turn(task: Task) -> Turn | None:
    return task.turns.live().filter(worker__is_lost=True).first() if task.running else None


@register.filter
def is_confined(task: Task) -> bool:
    return confinement.is_confined(task.project)


@register.filter
def waits_for(task: Task) -> str:
    """Why a waiting turn has not started."""
    for reason, held_tasks in hooks.TURN_HOLDS:
        if task.pk in held_tasks():
            return reason
    cap = Preferences.current().turn_cap
    if Turn.objects.filter(state=TurnState.RUNNING).count() >= cap:
        return f"a free place; {cap} may run at once"
    return "its turn to start"


@register.filter
def spent(task: Task) -> spending.Total:
    return spending.total(task.turns.all())


@register.simple_tag
def editor_link(preferences: WorktreePreferences, task: Task, path: str = "") -> str:
    return preferences.editor_link(str(task.checkout.folder / path))


@register.filter
def tool_icon(kind: str) -> str:
    return _TOOL_ICONS.get(kind, "wrench")


@register.filter
def patch_rows(patch: str) -> list[Row]:
    """Past `MOST_PATCH_ROWS`, the rest is one row of plain text, which costs far less to draw."""
    pieces = clip(patch, _MOST_PATCH_CHARACTERS).split("\n", MOST_PATCH_ROWS)
    lines = list(patches.parse("\n".join(pieces[:MOST_PATCH_ROWS])))
    if rest := "".join(pieces[MOST_PATCH_ROWS:]):
        lines += [Line("note", "The rest is shown as plain text."), Line("context", rest)]
    return [Row(line, escape(line.text)) for line in lines]


@register.filter
def mode_note(file: FileChange) -> str:
    """What changes about a file besides its lines."""
    old, new = _MODE_NAMES.get(file.old.mode), _MODE_NAMES.get(file.new.mode)
    if SUBMODULE_MODE in (file.old.mode, file.new.mode):
        return f"submodule {file.old.object_id[:8] or 'none'} → {file.new.object_id[:8] or 'none'}"
    if old and new:
        return f"{old} → {new}" if old != new else ""
    return new if new and file.new.mode != "100644" else ""


register.filter("dom_key", listing.key_of)


@register.filter
def panes(task: Task) -> list[Pane]:
    return [pane(task) for pane in hooks.PANES]


@register.filter
def offered_rule(card: Card) -> Rule | None:
    return permission_rules.offered_by(card)


@register.filter
def named_arguments(use: ToolCall | dict[str, str]) -> list[tuple[str, str]]:
    """A tool's arguments, one by one, if they are stored as a JSON object."""
    fields = use if isinstance(use, dict) else vars(use)
    with suppress(ValueError, RecursionError):
        if fields["kind"] == ToolKind.OTHER and isinstance(
            found := json.loads(fields["detail"]), dict
        ):
            return [
                (name, each if isinstance(each, str) else json.dumps(each, ensure_ascii=False))
                for name, each in found.items()
            ]
    return []
