from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from django.http import HttpRequest, HttpResponse, QueryDict
from django.template.loader import render_to_string
from django.urls import reverse

from landing import branch_status, coming_conflicts, merge_bar
from landing.models import ForgeOutage, LandingState, PullRequest, PullRequestState
from orchestrator.core import db, git, images, markdown, repository, responses
from orchestrator.core.errors import BadInput, Refusal
from orchestrator.core.forms import cleaned
from orchestrator.core.lookup import find
from projects.models import Project
from reviews import comments
from tasks import looks
from tasks.events import publish_worktree
from tasks.models import Task
from worktrees import actions, changes
from worktrees.changes import Changes
from worktrees.diffs import file_diff, listing, moves, unstored
from worktrees.diffs.forms import BlobForm, DiffViewForm, FileDiffForm, LookForm, ViewedForm
from worktrees.diffs.listing import ListedFile
from worktrees.diffs.patch_pages import Gap
from worktrees.models import WorktreePreferences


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
        "landings": task.landings.filter(state=LandingState.LANDED).order_by("-pk"),
        "pull_request": task.pull_requests.last(),
        "comments": comments.to_send(task, ""),
        "sent_comments": comments.sent(task, "", task.checkout),
        "coming_conflicts": coming_conflicts.of_task(task),
        "opinion": task.second_opinions.filter(scope="").last(),
        "preferences": WorktreePreferences.current(),
    }
    try:
        context |= _of_pull_request(task, context["pull_request"])
        if context["turn"]:
            work: Changes | None = changes.between_checkpoints(
                context["turn"].before, context["turn"].after
            )
        else:
            context["status"] = found = branch_status.read_status(task)
            work = found.work if found else None
            context["bar"] = found and merge_bar.for_task(task, found, context["pull_request"])
            if found and found.syncing:  # mid-sync, a conflict with the base is already shown
                context["coming_conflicts"] = [
                    each for each in context["coming_conflicts"] if each.other_id
                ]
    except Refusal as refusal:
        context["refusal"], work = refusal, None
    if work:
        can_be_recent = work.files and not context["turn"]
        context["recent"] = recent = looks.since_last_look(task, work) if can_be_recent else None
        context["since"] = recent and view["turn"] is None and not view["q"]
        context |= listing.for_panel(
            task.checkout, recent if recent and context["since"] else work, view
        )
        if context["since"]:
            context["changes"] = work  # the merge bar is always about the whole
        if view["first"]:
            with suppress(Refusal):  # each file then asks for its own lines, and shows why not
                context["entries"] = _with_first_lines(task, context["entries"], view)
    return render_to_string("dashboard/diff/panel.html", context, request)


def _of_pull_request(task: Task, pull_request: PullRequest | None) -> dict[str, Any]:
    if not pull_request or pull_request.state != PullRequestState.OPEN:
        return {}
    theirs, own = pull_request.their_head, repository.branch_ref(task.checkout.branch)
    return {
        "threads": pull_request.open_threads,
        "forge_outage": ForgeOutage.objects.filter(project=task.project_id).first(),
        "has_theirs_to_pull": theirs and not repository.contains(task.project.folder, own, theirs),
    }


def _with_first_lines(
    task: Task, entries: list[ListedFile], view: dict[str, Any]
) -> list[ListedFile]:
    """Render the first files' lines with the list, to save the browser a request for each."""
    lines = {}
    for entry in listing.quick_to_show(task.project.folder, entries):
        file, query = entry.file, QueryDict(mutable=True)
        query.update({"path": file.path, "old": file.old.blob, "new": file.new.blob})
        query.update({"moved": entry.moved} if entry.moved else {})
        query.update({"split": "on"} if view["split"] else {})
        query.update({"whitespace": "ignore"} if view["whitespace"] else {})
        lines[entry] = _render_lines(task, query)
    return [replace(entry, lines=lines.get(entry, "")) for entry in entries]


def _folder(task: Task, project_id: int | None) -> Path:
    return (find(Project.with_trash.all(), project_id) if project_id else task.project).folder


def note_look(request: HttpRequest, task_id: int) -> HttpResponse:
    looks.note_look(find(Task, task_id), **cleaned(LookForm(request.GET)))
    return responses.done()


def rendered(request: HttpRequest, task_id: int) -> HttpResponse:
    return HttpResponse(markdown.render(_blob(request, task_id).decode("utf-8-sig", "replace")))


def svg(request: HttpRequest, task_id: int) -> HttpResponse:
    return responses.svg(_blob(request, task_id))


def file_lines(request: HttpRequest, task_id: int) -> HttpResponse:
    return HttpResponse(_render_lines(find(Task, task_id), request.GET))


def _render_lines(task: Task, query: QueryDict) -> str:
    asked = cleaned(FileDiffForm(query))
    file = (asked["path"], asked["old"], asked["new"])
    folder = _folder(task, asked["project"])
    diff = unstored.read(task.checkout, folder, *file, ignores_whitespace=bool(asked["whitespace"]))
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
        rows = diff.page(start, moves.covers(asked["moved"]))
        next_start = start + file_diff.PAGE_LINES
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
    return render_to_string("dashboard/diff/lines.html", context)


def blob(request: HttpRequest, task_id: int) -> HttpResponse:
    content = _blob(request, task_id)
    return responses.file(content, request.GET["id"], images.media_type(content))


def _blob(request: HttpRequest, task_id: int) -> bytes:
    asked = cleaned(BlobForm(request.GET))
    task, most = find(Task, task_id), file_diff.MOST_IMAGE_BYTES
    with unstored.repository_with(
        task.checkout, _folder(task, asked["project"]), asked["id"]
    ) as folder:
        found = git.run(folder, "cat-file", "blob", asked["id"], most_bytes=most)
    if found.is_truncated:
        raise BadInput(
            "too_large", f"This file is over {most // 2**20} MB. Open it in your editor."
        )
    return found.data


def mark_viewed(request: HttpRequest, task_id: int) -> HttpResponse:
    task = find(Task, task_id)
    with db.write():
        actions.mark_viewed(task.checkout, **cleaned(ViewedForm(request.POST)))
        publish_worktree(task.pk)
    return responses.done()
