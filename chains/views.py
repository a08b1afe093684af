from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django_htmx.http import HttpResponseClientRedirect

from agents import connections
from chains import counts, landing, planning, progress, revising, stack
from chains.api import find_chain
from chains.forms import ChainForm, PageForm, StepForm, StepIdForm, ThroughForm
from chains.models import FixUp, Step
from orchestrator.core import api
from orchestrator.core.errors import Refusal
from orchestrator.core.forms import cleaned
from orchestrator.core.lookup import find
from orchestrator.core.responses import done, page_or_part
from projects import inspection
from projects.models import Project
from tasks import guards
from tasks.diffs import listing
from tasks.diffs.forms import DiffViewForm
from tasks.landing import pull_requests
from tasks.models import Task
from tasks.planning import dependencies
from tasks.planning.forms import ChosenForm
from tasks.storage import inventory, trash

_STEPS_IN_THE_FORM = 15


def new_chain(request: HttpRequest, project_id: int) -> HttpResponse:
    project = find(Project, project_id)
    context = {
        "project": project,
        "numbers": range(1, _STEPS_IN_THE_FORM + 1),
        "agents": connections.for_a_page(),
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
    """Held, so that the person can put the steps in order and choose their agents."""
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


def show_chain(request: HttpRequest, chain_id: int) -> HttpResponse:
    chain = find_chain(chain_id)
    now, (holder, scope) = progress.of(chain), revising.comment_place(chain)
    counts.refresh(now.steps)
    view = cleaned(DiffViewForm(request.GET)) | cleaned(PageForm(request.GET))
    started = [step for step in now.stack if step.task.branch]
    context = {
        "chain": chain,
        "project": chain.project,
        "progress": now,
        "started": started,
        "deleted": chain.steps.exclude(task__trashed_at=None).select_related("task"),
        "fixes": FixUp.objects.filter(about__chain=chain).select_related("made_in__task"),
        "agents": connections.agents(),
        "view": view,
        "task": holder,
        "scope": scope,
        "comments": holder.comments.filter(scope=scope) if holder else (),
        "comments_wait": "to go with “Send back”",
        "is_outdated": True,  # a file here has no one worktree to be edited in
    }
    if holder and started:
        context |= _diff(started, holder, view)
    return page_or_part(request, "chains/chain.html", "chain", context)


def _diff(started: list[Step], holder: Task, view: dict[str, Any]) -> dict[str, Any]:
    ids = [step.pk for step in started]
    only = [step for step in started if step.pk == view["only"]]
    shown = only or (
        started[: ids.index(view["through"]) + 1] if view["through"] in ids else started
    )
    found: dict[str, Any] = {"only": only, "top": shown[-1], "bottom": shown[0]}
    found["pull_request"] = pull_requests.open_one(shown[-1].task)
    try:
        found |= listing.for_panel(holder, stack.combined(shown), view)
        stack.require_sound(started if only else shown)
    except Refusal as refusal:
        found["refusal"] = refusal
    return found


def resolve_conflicts(request: HttpRequest, chain_id: int) -> HttpResponse:
    task = landing.prepare_resolution(
        find_chain(chain_id), cleaned(ThroughForm(request.POST))["through"]
    )
    return HttpResponseClientRedirect(f"{task.get_absolute_url()}/diff")


def show_dialog(request: HttpRequest, chain_id: int, what: str) -> HttpResponse:
    chain = find_chain(chain_id)
    step = find(chain.steps.all(), cleaned(StepIdForm(request.GET))["task_id"])
    context: dict[str, Any] = {"chain": chain, "step": step, "trash_days": trash.KEEP_FOR.days}
    if what == "discard":
        tasks = revising.from_step(chain, step.pk)
        context["holdings"] = [(task, inventory.of(task)) for task in tasks]
        context["objections"] = guards.objections(tasks, guards.Step.DELETE)
    return render(request, f"chains/dialogs.html#{what}", context)
