from typing import Any
from urllib.parse import urlencode

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django_htmx.http import HttpResponseClientRedirect

from orchestrator.core import markdown, responses
from orchestrator.core.errors import BadInput, NotFound
from orchestrator.core.forms import cleaned
from orchestrator.core.lookup import find
from tasks import worktree_actions
from tasks.models import Task
from worktrees import browsing, editing
from worktrees.diffs.forms import BrowseForm, FileForm, SaveFileForm
from worktrees.models import WorktreePreferences


def show_file(request: HttpRequest, task_id: int) -> HttpResponse:
    task, asked = find(Task, task_id), cleaned(BrowseForm(request.GET))
    path = asked["path"]
    context: dict[str, Any] = {
        "task": task,
        "project": task.project,
        **asked,
        "paths": editing.paths(task.checkout),
    }
    context["full_path"] = str(task.checkout.folder / path)
    context["editor_link"] = WorktreePreferences.current().editor_link(context["full_path"])
    try:
        if asked["q"]:
            context["matches"] = browsing.search(task.checkout, asked["q"])
        elif path:
            context["file"] = file = editing.read(task.checkout, path)
            context["page"] = asked["line"] and browsing.page_with(file, asked["line"])
    except (BadInput, NotFound) as refusal:
        context["refusal"] = refusal
    return render(request, "tasks/file.html", context)


def show_image(request: HttpRequest, task_id: int) -> HttpResponse:
    path = cleaned(FileForm(request.GET))["path"]
    content, media_type = editing.read_image(find(Task, task_id).checkout, path)
    response = responses.file(content, "image", media_type)
    response["Cache-Control"] = "no-store"  # the agent may draw it again
    return response


def save_file(request: HttpRequest, task_id: int) -> HttpResponse:
    values = cleaned(SaveFileForm(request.POST))
    worktree_actions.save_file(find(Task, task_id), **values)
    messages.info(request, f"Saved {values['path']}.")
    return HttpResponseClientRedirect(f"{request.path}?{urlencode({'path': values['path']})}")


def preview(request: HttpRequest, task_id: int) -> HttpResponse:
    return HttpResponse(markdown.render(request.POST.get("text", "")))
