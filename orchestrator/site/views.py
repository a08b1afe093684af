from datetime import timedelta

from django.contrib import messages
from django.contrib.auth import logout
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django_htmx.http import HttpResponseClientRedirect

from agents import connections, spending
from agents.models import OneShot, Preferences
from orchestrator.core import auth
from orchestrator.core.errors import NotLoggedIn
from orchestrator.core.forms import cleaned
from orchestrator.core.lookup import find
from orchestrator.site import workspace
from projects import inspection
from projects.models import Project
from tasks import transcript
from tasks.forms import PageForm
from tasks.models import Task


def log_in(request: HttpRequest) -> HttpResponse:
    try:
        auth.log_in(request, request.GET.get("token", "").strip())
    except NotLoggedIn:
        if not request.user.is_authenticated:  # a bookmarked link still leads a known browser in
            raise
    return redirect("home")


def log_out(request: HttpRequest) -> HttpResponse:
    logout(request)
    return HttpResponseClientRedirect("/")


def health(request: HttpRequest) -> HttpResponse:
    return JsonResponse({"ok": True})


def home(request: HttpRequest) -> HttpResponse:
    latest_task = Task.objects.order_by("pk").last()
    project = latest_task.project if latest_task else Project.objects.last()
    return redirect(project or "new-project")


def show_project(request: HttpRequest, project_id: int, view: str) -> HttpResponse:
    """The task list beside the form for a new task. A phone shows the one that `view` names."""
    project = find(Project, project_id)
    context = {
        "project": project,
        "view": view,
        "branches": inspection.base_choices(project),
        "problem": inspection.problem(project),
        "untrusted_settings": [] if project.trusted else inspection.agent_settings(project),
    }
    return render(request, "site/project.html", context)


def more_tasks(request: HttpRequest, project_id: int, section: str) -> HttpResponse:
    project, asked = find(Project, project_id), cleaned(PageForm(request.GET))
    page = workspace.list_page(project, section, **asked)
    return render(request, "site/task_list.html#page", {"page": page})


def show_task(request: HttpRequest, task_id: int, pane: str) -> HttpResponse:
    task = find(Task.with_trash.with_activity().select_related("project"), task_id)
    if task.trashed_at:
        messages.info(request, f"“{task.title}” is in the trash.")
        return redirect("storage")
    context = {"task": task, "project": task.project, "pane": pane, "page": transcript.page(task)}
    only_the_task = "HX-Request" in request.headers
    return render(request, "tasks/task.html" if only_the_task else "site/task.html", context)


def show_settings(request: HttpRequest) -> HttpResponse:
    month = OneShot.objects.filter(created_at__gt=timezone.now() - timedelta(days=30))
    context = {
        "agents": connections.for_a_page(),
        "all_agents": connections.all_agents(),
        "preferences": Preferences.current(),
        "job_count": month.count(),
        "job_total": spending.total(month),
    }
    return render(request, "site/settings.html", context)
