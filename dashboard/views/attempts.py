"""The page on which the attempts at one prompt are compared, and one is kept."""

from dataclasses import dataclass

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django_htmx.http import HttpResponseClientRedirect

from orchestrator.core.errors import Refusal
from orchestrator.core.lookup import find
from orchestrator.core.responses import page_or_part
from tasks import attempts
from tasks.models import Task
from worktrees import changes
from worktrees.changes import FileChange
from worktrees.diffs import listing
from worktrees.staging import SnapshotPurpose


@dataclass(frozen=True)
class Column:
    task: Task
    reply: str
    files: dict[str, FileChange]
    trouble: str = ""


@dataclass(frozen=True)
class Row:
    path: str
    cells: list[tuple[Task, FileChange | None]]

    @property
    def key(self) -> str:
        return listing.key_of(self.path)

    @property
    def is_alike(self) -> bool:
        return len({file and file.new for _, file in self.cells}) == 1


def compare(request: HttpRequest, task_id: int) -> HttpResponse:
    task = find(Task, task_id)
    if not task.attempts:
        return redirect(task)
    columns = [_column(each) for each in task.attempts]
    paths = sorted({path for column in columns for path in column.files})
    rows = [Row(path, [(each.task, each.files.get(path)) for each in columns]) for path in paths]
    rows.sort(key=lambda row: row.is_alike)
    context = {
        "first": task.attempts[0],
        "project": task.project,
        "columns": columns,
        "rows": rows[: listing.PAGE_FILES],
        "more_files": len(rows[listing.PAGE_FILES :]),
    }
    return page_or_part(request, "dashboard/attempts.html", "attempts", context)


def _column(task: Task) -> Column:
    reply = task.turns.values_list("last_words", flat=True).last() or ""
    try:
        work = changes.current(task.checkout, purpose=SnapshotPurpose.READ)
    except Refusal as refusal:
        return Column(task, reply, {}, refusal.message)
    return Column(task, reply, {file.path: file for file in (work.files if work else ())})


def keep(request: HttpRequest, task_id: int) -> HttpResponse:
    attempts.keep(find(Task, task_id))
    messages.info(request, "Kept. The other attempts are in the trash, under Storage.")
    return HttpResponseClientRedirect(reverse("task-diff", args=[task_id]))
