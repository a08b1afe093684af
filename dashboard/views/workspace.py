from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from automations import saved_prompts
from dashboard import workspace
from dashboard.views import diff
from orchestrator.core.forms import cleaned
from orchestrator.core.lookup import find
from orchestrator.core.responses import is_htmx
from planning import recaps, writeups
from planning.models import WriteupKind
from projects import inspection
from projects.models import Project
from services import actions as services
from services import hostnames
from tasks import transcript
from tasks.forms import PageForm, TranscriptForm
from tasks.models import Task
from tasks.places import Place, PlaceForm, find_place
from tasks.views import last_choices
from terminal import shells
from worktrees.diffs.forms import DiffViewForm


def home(request: HttpRequest) -> HttpResponse:
    latest_task = Task.objects.order_by("pk").last()
    project = latest_task.project if latest_task else Project.objects.last()
    return redirect(project or "new-project")


def show_project(request: HttpRequest, project_id: int, view: str) -> HttpResponse:
    """The task list beside the form for a new task. A phone shows the one that `view` names."""
    project = find(Project, project_id)
    recaps.on_open(project)
    prompts = list(saved_prompts.of(project))
    prompt = next((each for each in prompts if str(each.pk) == request.GET.get("prompt")), None)
    context = {
        "prompts": prompts,
        "prompt": prompt,
        "chosen": prompt if prompt and prompt.agent else last_choices.recall(request, project),
        "project": project,
        "phone_shows": view,
        "recap": writeups.latest(project, WriteupKind.RECAP),
        "branches": inspection.base_choices(project),
        "problem": inspection.problem(project),
        "untrusted_settings": [] if project.trusted else inspection.agent_settings(project),
    }
    return render(request, "dashboard/project.html", context)


def more_tasks(request: HttpRequest, project_id: int, section: str) -> HttpResponse:
    project, asked = find(Project, project_id), cleaned(PageForm(request.GET))
    page = workspace.list_page(project, section, **asked)
    return render(request, "dashboard/task_list.html#page", {"page": page})


def show_task(request: HttpRequest, task_id: int, pane: str) -> HttpResponse:
    task = find(Task.with_trash.with_activity().select_related("project"), task_id)
    if task.trashed_at:
        messages.info(request, f"“{task.title}” is in the trash.")
        is_dismissed = task.is_suggested and not task.project.trashed_at
        return redirect(task.project if is_dismissed else "storage")
    wanted = cleaned(TranscriptForm(request.GET))["message"]
    if wanted:
        page = transcript.page_around(task, wanted)
    else:
        page = transcript.page(task, size=transcript.FIRST_SCREEN)
    context = {"task": task, "project": task.project, "pane": pane, "page": page, "wanted": wanted}
    if pane == "diff":
        view = cleaned(DiffViewForm(request.GET)) | {"first": True}
        context["diff_panel"] = diff.render_panel(request, task, view)
    only_the_task = is_htmx(request)
    return render(request, "tasks/task.html" if only_the_task else "dashboard/task.html", context)


def show_drawer(request: HttpRequest) -> HttpResponse:
    place = find_place(**cleaned(PlaceForm(request.GET)))
    task = place.task
    # Without a worktree, fall back to the person's checkout, unless a live turn is about to make
    # one.
    if task and not task.checkout.has_files and not task.turns.live().exists():
        place = Place(place.project)
    is_preparing = place.task and not place.task.checkout.has_files
    context = {
        "place": place,
        "task": task,
        "is_preparing": is_preparing,
        "shells": [shell for shell in shells.all_open() if shell.place_key == place.key],
        "services": [] if is_preparing else services.list_services(place),
        "preview_host": hostnames.local_name(place),
    }
    return render(request, "dashboard/drawer_tabs.html", context)
