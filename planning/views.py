from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from agents import connections
from orchestrator.core.forms import cleaned
from orchestrator.core.lookup import find
from orchestrator.core.responses import done, page_or_part
from planning import board, bulk, forms, scheduling, suggestions
from projects.models import Project
from tasks import guards, trash
from tasks.guards import Operation
from tasks.models import Task
from tasks.turns import failures
from worktrees import inventory


def show_board(request: HttpRequest, project_id: int) -> HttpResponse:
    project, filters = find(Project, project_id), cleaned(forms.FilterForm(request.GET))
    limits = cleaned(forms.ColumnLimitsForm(request.GET))
    context = {
        "project": project,
        "without_list": True,
        "as_list": request.GET.get("layout") == "list",
        "columns": board.columns(board.matching(project, **filters), limits),
        "agents": connections.agents(),
        "filters": filters,
    }
    return page_or_part(request, "planning/board.html", "columns", context)


def show_tray(request: HttpRequest, project_id: int) -> HttpResponse:
    project = find(Project, project_id)
    limit = cleaned(forms.LimitForm(request.GET))["limit"]
    context = {"project": project, "tray": suggestions.tray(project.tasks.all(), limit)}
    return render(request, "planning/tray.html", context)


def act_on_tasks(request: HttpRequest) -> HttpResponse:
    values = cleaned(forms.BulkForm(request.POST))
    bulk.do(values["do"], values["ids"])
    return done()


def start_one_after_another(request: HttpRequest) -> HttpResponse:
    scheduling.start_one_after_another(cleaned(forms.ChosenForm(request.POST))["ids"])
    return done("Each starts when the one before it is done.")


def retry_staggered(request: HttpRequest) -> HttpResponse:
    failures.retry_staggered(cleaned(forms.ChosenForm(request.POST))["ids"])
    return done("They resume a few seconds apart.")


def preview(request: HttpRequest, what: str) -> HttpResponse:
    ids = cleaned(forms.ChosenForm(request.GET))["ids"]
    tasks = list(Task.objects.filter(pk__in=ids).order_by("pk"))
    context = {
        "tasks": tasks,
        "holdings": [
            (task, inventory.take_inventory(task.checkout))
            for task in tasks
            if task.checkout.branch
        ],
        "objections": guards.objections(
            tasks, Operation.MOVE if what == "move" else Operation.DELETE
        ),
        "projects": Project.objects.exclude(tasks__in=tasks[:1]),
        "trash_days": trash.KEEP_FOR.days,
    }
    return render(request, f"tasks/confirmations.html#{what}", context)
