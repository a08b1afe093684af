from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render
from django.template.loader import render_to_string
from django.urls import reverse

from orchestrator.core import git, images, responses
from orchestrator.core.errors import BadInput, Refusal
from orchestrator.core.forms import cleaned
from orchestrator.core.lookup import find
from projects.models import Project
from tasks import guards
from tasks.diffs import file_diff, listing, marks, second_opinions, unstored
from tasks.diffs.forms import (
    BlobForm,
    CommentForm,
    CommentTextForm,
    DiffViewForm,
    FileDiffForm,
    PlaceForm,
    ScopeForm,
    SecondOpinionForm,
    ViewedForm,
)
from tasks.diffs.listing import Entry
from tasks.diffs.patch_pages import Gap
from tasks.guards import Step
from tasks.landing import radar, standing
from tasks.models import LandingState, LineComment, Task, WorktreePreferences
from tasks.worktrees import changes
from tasks.worktrees.changes import Changes


def panel(request: HttpRequest, task_id: int) -> HttpResponse:
    task, view = find(Task.objects.with_activity(), task_id), cleaned(DiffViewForm(request.GET))
    return HttpResponse(render_panel(request, task, view))


def render_panel(request: HttpRequest, task: Task, view: dict[str, Any]) -> str:
    turns = list(task.turns.select_related("before", "after").defer("prompt").exclude(after=None))
    context: dict[str, Any] = {
        "task": task,
        "view": view,
        "turns": turns[::-1],
        "turn": next((turn for turn in turns if turn.pk == view["turn"]), None),
        "is_merging": task.landings.filter(state=LandingState.PENDING).exists(),
        "landings": task.landings.filter(state=LandingState.LANDED).order_by("-pk"),
        "pull_request": task.pull_requests.last(),
        "comments": task.comments.filter(scope=""),
        "clashes": radar.clashes_of(task),
        "opinion": task.second_opinions.filter(scope="").last(),
        "objection": guards.objection(task, Step.LAND, rows_only=True),
        "preferences": WorktreePreferences.current(),
    }
    try:
        if context["turn"]:
            work: Changes | None = changes.of_turn(context["turn"])
        else:
            context["standing"] = found = standing.of(task)
            work = found.work if found else None
            if found and found.syncing:  # the conflict is here, and coming no longer
                context["clashes"] = [each for each in context["clashes"] if each.other_id]
    except Refusal as refusal:
        context["refusal"], work = refusal, None
    if work:
        context |= listing.for_panel(task, work, view)
        if view["first"]:
            with suppress(Refusal):  # each file then asks for its own lines, and shows why not
                context["entries"] = _with_first_lines(task, context["entries"], view["split"])
    return render_to_string("tasks/diff/panel.html", context, request)


def _with_first_lines(task: Task, entries: list[Entry], split: bool) -> list[Entry]:
    """What the first screen shows comes with the list, which saves it a trip."""
    lines = {}
    for entry in listing.quick_to_show(task.project.folder, entries):
        file, query = entry.file, QueryDict(mutable=True)
        query.update({"path": file.path, "old": file.old.blob, "new": file.new.blob})
        query.update({"split": "on"} if split else {})
        lines[entry] = _render_lines(task, query)
    return [replace(entry, lines=lines.get(entry, "")) for entry in entries]


def _folder(task: Task, project_id: int | None) -> Path:
    return (find(Project.with_trash.all(), project_id) if project_id else task.project).folder


def file_lines(request: HttpRequest, task_id: int) -> HttpResponse:
    return HttpResponse(_render_lines(find(Task, task_id), request.GET))


def _render_lines(task: Task, query: QueryDict) -> str:
    asked = cleaned(FileDiffForm(query))
    diff = unstored.read(
        task, _folder(task, asked["project"]), asked["path"], asked["old"], asked["new"]
    )
    context: dict[str, Any] = {
        "task": task,
        "project_id": asked["project"],
        "binaries": diff.binaries,
        "notice": diff.notice,
        "url": reverse("file-lines", args=[task.pk]),
        "query": query,
    }
    if asked["gap_count"]:
        rows = diff.reveal(Gap(asked["gap_old"] or 1, asked["gap_new"] or 1, asked["gap_count"]))
    else:
        start = asked["start"] or 0
        rows, next_start = diff.page(start), start + file_diff.PAGE_LINES
        context |= {
            "skipped": start if asked["skipping"] else 0,
            "next_start": next_start,
            "remaining": max(0, diff.length - next_start),
            "last_start": max(next_start, diff.length - file_diff.PAGE_LINES),
        }
    context |= {
        "rows": rows,
        "pairs": list(file_diff.side_by_side(rows)) if asked["split"] else None,
    }
    return render_to_string("tasks/diff/lines.html", context)


def blob(request: HttpRequest, task_id: int) -> HttpResponse:
    asked = cleaned(BlobForm(request.GET))
    task, most = find(Task, task_id), file_diff.MOST_IMAGE_BYTES
    with unstored.holding(task, _folder(task, asked["project"]), asked["id"]) as folder:
        found = git.run(folder, "cat-file", "blob", asked["id"], most_bytes=most)
    if found.is_cut:
        raise BadInput(
            "too_large", f"This file is over {most // 2**20} MB. Open it in your editor."
        )
    return responses.file(found.data, asked["id"], images.media_type(found.data))


def mark_viewed(request: HttpRequest, task_id: int) -> HttpResponse:
    marks.mark_viewed(find(Task, task_id), **cleaned(ViewedForm(request.POST)))
    return responses.done()


def new_comment(request: HttpRequest, task_id: int) -> HttpResponse:
    comment = LineComment(task=find(Task, task_id), **cleaned(PlaceForm(request.GET)))
    return render(request, "tasks/diff/comments.html#form", {"comment": comment})


def add_comment(request: HttpRequest, task_id: int) -> HttpResponse:
    marks.add_comment(find(Task, task_id), **cleaned(CommentForm(request.POST)))
    return responses.done()


def show_comment(request: HttpRequest, comment_id: int) -> HttpResponse:
    return render(
        request, "tasks/diff/comments.html#form", {"comment": find(LineComment, comment_id)}
    )


def edit_comment(request: HttpRequest, comment_id: int) -> HttpResponse:
    marks.edit_comment(find(LineComment, comment_id), **cleaned(CommentTextForm(request.POST)))
    return responses.done()


def remove_comment(request: HttpRequest, comment_id: int) -> HttpResponse:
    marks.remove_comment(find(LineComment, comment_id))
    return responses.done()


def send_comments(request: HttpRequest, task_id: int) -> HttpResponse:
    marks.send_comments(find(Task, task_id), **cleaned(ScopeForm(request.GET)))
    return responses.done("The comments are sent.")


def choose_comment(request: HttpRequest, comment_id: int) -> HttpResponse:
    marks.choose_comment(find(LineComment, comment_id))
    return responses.done()


def ask_second_opinion(request: HttpRequest, task_id: int) -> HttpResponse:
    second_opinions.request(find(Task, task_id), **cleaned(SecondOpinionForm(request.POST)))
    return responses.done()
