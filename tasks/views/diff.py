from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from orchestrator.core.errors import Refusal
from orchestrator.core.forms import cleaned
from orchestrator.core.lookup import find
from tasks.forms import FileDiffForm, MergeForm
from tasks.landing.merge import merge_task
from tasks.models import LandingState, Task
from tasks.worktrees import changes, file_diff


def changed_files(request: HttpRequest, task_id: int) -> HttpResponse:
    task = find(Task.objects.with_activity(), task_id)
    context: dict[str, Any] = {
        "task": task,
        "is_merging": task.landings.filter(state=LandingState.PENDING).exists(),
        "last_turn": task.turns.values_list("pk", flat=True).last(),
        "landing": task.landings.filter(state=LandingState.LANDED).last(),
    }
    try:
        context["changes"] = changes.current(task)
    except Refusal as refusal:
        context["refusal"] = refusal
    return render(request, "tasks/diff.html", context)


def file_lines(request: HttpRequest, task_id: int) -> HttpResponse:
    task, asked = find(Task, task_id), cleaned(FileDiffForm(request.GET))
    start = asked["start"] or 0
    page = file_diff.page(task.project.folder, asked["path"], asked["old"], asked["new"], start)
    return render(request, "tasks/diff_lines.html", {"page": page})


def merge(request: HttpRequest, task_id: int) -> HttpResponse:
    merge_task(find(Task, task_id), **cleaned(MergeForm(request.POST)))
    return HttpResponse(status=204)
