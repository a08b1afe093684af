from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django_htmx.http import HttpResponseClientRefresh

from agents import connections
from orchestrator.core import gate
from orchestrator.core.forms import cleaned
from orchestrator.core.lookup import find
from orchestrator.core.responses import done, page_or_part
from projects.models import Project
from tasks import actions, guards
from tasks.forms import EditTaskForm
from tasks.guards import Step
from tasks.models import Task
from tasks.planning import board, bulk, forms, moving, scheduling, suggestions
from tasks.storage import inventory, trash
from tasks.turns import failures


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
    return page_or_part(request, "tasks/board.html", "columns", context)


def show_tray(request: HttpRequest, project_id: int) -> HttpResponse:
    project = find(Project, project_id)
    limit = cleaned(forms.LimitForm(request.GET))["limit"]
    context = {"project": project, "tray": suggestions.tray(project.tasks.all(), limit)}
    return render(request, "tasks/tray.html", context)


def act_on_tasks(request: HttpRequest) -> HttpResponse:
    values = cleaned(forms.BulkForm(request.POST))
    bulk.do(values["do"], values["ids"])
    return done()


def start_one_after_another(request: HttpRequest) -> HttpResponse:
    scheduling.start_one_after_another(cleaned(forms.ChosenForm(request.POST))["ids"])
    return done("Each starts when the one before it is done.")


def resume_in_stages(request: HttpRequest) -> HttpResponse:
    failures.resume_in_stages(cleaned(forms.ChosenForm(request.POST))["ids"])
    return done("They resume a few seconds apart.")


def preview(request: HttpRequest, what: str) -> HttpResponse:
    ids = cleaned(forms.ChosenForm(request.GET))["ids"]
    tasks = list(Task.objects.filter(pk__in=ids).order_by("pk"))
    context = {
        "tasks": tasks,
        "holdings": [(task, inventory.of(task)) for task in tasks if task.branch],
        "objections": guards.objections(tasks, Step.MOVE if what == "move" else Step.DELETE),
        "projects": Project.objects.exclude(tasks__in=tasks[:1]),
        "trash_days": trash.KEEP_FOR.days,
    }
    return render(request, f"tasks/confirmations.html#{what}", context)


def move_tasks(request: HttpRequest) -> HttpResponse:
    values = cleaned(forms.BulkMoveForm(request.POST))
    project, person = find(Project, values["project_id"]), gate.person(request)

    def move(task: Task) -> None:
        moving.move_task(
            task,
            project,
            give_up_checkout=task.pk in values["previewed"],
            waived_by=person if task.pk in values["waived"] else "",
        )

    bulk.for_each(values["ids"], move)
    messages.info(request, f"Moved to {project}.")
    return HttpResponseClientRefresh()


def rename_task(request: HttpRequest, task_id: int) -> HttpResponse:
    form = EditTaskForm(request.POST)
    form.fields = {"title": form.fields["title"]}
    actions.update_task(find(Task, task_id), **cleaned(form))
    return done()
