"""Forking a task, bringing a session in from a terminal, and taking one out."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django_htmx.http import HttpResponseClientRedirect

from agents import connections, registry
from orchestrator.core import repository
from orchestrator.core.forms import cleaned
from orchestrator.core.lookup import find
from projects.models import Project
from tasks import forks, new_tasks, terminal_sessions
from tasks.forms import ForkForm, NewTaskForm
from tasks.models import Task

SHOWN_TURNS = 100


def show_fork(request: HttpRequest, task_id: int) -> HttpResponse:
    task = find(Task, task_id)
    turns = task.turns.exclude(after=None).defer("prompt").order_by("-pk")[:SHOWN_TURNS]
    context = {"task": task, "turns": turns, "agents": connections.agents()}
    return render(request, "tasks/sessions.html#fork", context)


def fork(request: HttpRequest, task_id: int) -> HttpResponse:
    task = forks.fork(find(Task, task_id), **cleaned(ForkForm(request.POST)))
    return HttpResponseClientRedirect(task.get_absolute_url())


def show_resume_command(request: HttpRequest, task_id: int) -> HttpResponse:
    task = find(Task.objects.with_activity(), task_id)
    context = {"task": task, "command": terminal_sessions.resume_command(task)}
    return render(request, "tasks/sessions.html#terminal", context)


def show_sessions(request: HttpRequest, project_id: int) -> HttpResponse:
    project = find(Project, project_id)
    found, failures = forks.terminal_sessions(project)
    context = {
        "project": project,
        "sessions": [(agent, registry.label(agent), each) for agent, each in found],
        "failures": failures,
        "branch": repository.head_of(project.folder).branch,
        "changed": len(repository.status(project.folder)),
    }
    return render(request, "tasks/sessions.html#import", context)


def import_session(request: HttpRequest, project_id: int) -> HttpResponse:
    agent, _, session_id = request.POST.get("session", "").partition(" ")
    copy_changes = request.POST.get("copy_changes")
    form = NewTaskForm({"agent": agent, "import_session": session_id, "copy_changes": copy_changes})
    task = new_tasks.create(find(Project, project_id), **cleaned(form))
    return HttpResponseClientRedirect(task.get_absolute_url())
