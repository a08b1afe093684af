from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django_htmx.http import HttpResponseClientRedirect

from agents import connections
from chains import planning, revising
from chains.api import find_chain
from chains.forms import ChainForm, StepForm, StepIdForm, ThroughForm
from orchestrator.core import api
from orchestrator.core.forms import cleaned
from orchestrator.core.lookup import find
from orchestrator.core.responses import done
from planning.forms import ChosenForm
from projects import inspection
from projects.models import Project
from tasks import dependencies, guards, trash
from tasks.guards import Operation
from tasks.models import Task
from worktrees import inventory

_STEPS_IN_THE_FORM = 15


def new_chain(request: HttpRequest, project_id: int) -> HttpResponse:
    project = find(Project, project_id)
    context = {
        "project": project,
        "numbers": range(1, _STEPS_IN_THE_FORM + 1),
        "agents": connections.agents_without_waiting(),
        "branches": inspection.base_choices(project),
    }
    return render(request, "chains/new.html", context)


def _typed_steps(request: HttpRequest) -> list[dict[str, str]]:
    pairs = zip(request.POST.getlist("step"), request.POST.getlist("runner"), strict=False)
    return [
        {"description": text, "agent": runner.partition(" ")[0], "model": runner.partition(" ")[2]}
        for text, runner in pairs
        if text.strip()
    ]


def create(request: HttpRequest, project_id: int) -> HttpResponse:
    values = cleaned(ChainForm({**request.POST.dict(), "steps": _typed_steps(request)}))
    del values["task_ids"]
    return HttpResponseClientRedirect(
        planning.create(find(Project, project_id), **values).get_absolute_url()
    )


def create_from_tasks(request: HttpRequest) -> HttpResponse:
    """The chain starts out held, so that the person can order the steps and choose their agents."""
    tasks = dependencies.in_order(
        Task.objects.filter(pk__in=cleaned(ChosenForm(request.POST))["ids"])
    )
    chain = planning.create_from([task.pk for task in tasks], is_held=True)
    return HttpResponseClientRedirect(chain.get_absolute_url())


def add_step(request: HttpRequest, chain_id: int) -> HttpResponse:
    [typed] = _typed_steps(request)[:1] or [{}]
    planning.add_step(find_chain(chain_id), **api.validate(typed, StepForm))
    return done()


def show_cards(request: HttpRequest, project_id: int) -> HttpResponse:
    return render(request, "chains/cards.html", {"project": find(Project, project_id)})


def resolve_conflicts(request: HttpRequest, chain_id: int) -> HttpResponse:
    task = revising.prepare_resolution(
        find_chain(chain_id), cleaned(ThroughForm(request.POST))["through"]
    )
    return HttpResponseClientRedirect(f"{task.get_absolute_url()}/diff")


def show_dialog(request: HttpRequest, chain_id: int, what: str) -> HttpResponse:
    chain = find_chain(chain_id)
    step = find(chain.steps.all(), cleaned(StepIdForm(request.GET))["task_id"])
    context: dict[str, Any] = {"chain": chain, "step": step, "trash_days": trash.KEEP_FOR.days}
    if what == "discard":
        tasks = revising.from_step(chain, step.pk)
        context["holdings"] = [(task, inventory.take_inventory(task.checkout)) for task in tasks]
        context["objections"] = guards.objections(tasks, Operation.DELETE)
    return render(request, f"chains/dialogs.html#{what}", context)
