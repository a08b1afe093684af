from collections.abc import Callable

from django.http import HttpRequest, HttpResponse, JsonResponse

from chains import advancing, counts, planning, progress, restacking, revising
from chains.forms import ChainForm, SendBackForm, ShiftForm, StepForm, StepIdForm, SyncForm
from chains.models import Chain
from orchestrator.core import api
from orchestrator.core.lookup import find
from projects.models import Project
from tasks.models import Task
from tasks.serializers import tasks_json
from tasks.waivers import person_who_waives
from worktrees.forms import CommitForm


def _response(chain: Chain, status: int = 200) -> HttpResponse:
    chain.refresh_from_db()
    now = progress.read_progress(chain)
    counts.refresh(now.steps)
    tasks = tasks_json(
        Task.objects.with_activity().filter(step__in=[step.pk for step in now.steps])
    )
    by_id = {task["id"]: task for task in tasks}
    steps = [
        {
            **by_id[step.pk],
            "stepState": step.state,
            "summary": step.summary or None,
            "pause": step.pause if step.is_paused else None,
            "pauseDetail": (step.is_paused and step.pause_detail) or None,
            "additions": step.additions,
            "deletions": step.deletions,
        }
        for step in now.steps
        if step.pk in by_id
    ]
    about = {
        "id": chain.pk,
        "title": chain.title,
        "state": now.phase,
        "trouble": now.chain.error or now.chain.trouble or None,
    }
    return JsonResponse({**about, "steps": steps}, status=status)


def find_chain(chain_id: int) -> Chain:
    return find(Chain.objects.filter(project__trashed_at=None), chain_id)


def create(request: HttpRequest, project_id: int) -> HttpResponse:
    project, values = find(Project, project_id), api.read(request, ChainForm)
    if ids := values.pop("task_ids"):
        find(project.tasks.all(), ids[0])
        chain = planning.create_from(ids, title=values["title"], base_branch=values["base_branch"])
        return _response(chain, 201)
    return _response(planning.create(project, **values), 201)


def list_chains(request: HttpRequest, project_id: int) -> HttpResponse:
    return JsonResponse({"chains": list(find(Project, project_id).chains.values("id", "title"))})


def chain_action(status: int = 200) -> Callable[[Callable[[HttpRequest, Chain], object]], api.View]:
    def decorate(act: Callable[[HttpRequest, Chain], object]) -> api.View:
        def view(request: HttpRequest, chain_id: int) -> HttpResponse:
            act(request, chain := find_chain(chain_id))
            return _response(chain, status)

        return view

    return decorate


def get_chain(request: HttpRequest, chain_id: int) -> HttpResponse:
    return _response(find_chain(chain_id))


@chain_action()
def sync(request: HttpRequest, chain: Chain) -> None:
    values = api.read(request, SyncForm)
    revising.prepare_resolution(chain, values["through"], values["message"])


@chain_action(202)
def send_back(request: HttpRequest, chain: Chain) -> None:
    revising.send_back(chain, **api.read(request, SendBackForm))


@chain_action()
def discard(request: HttpRequest, chain: Chain) -> None:
    revising.discard(chain, api.read(request, StepIdForm)["task_id"], person_who_waives(request))


@chain_action(202)
def continue_chain(request: HttpRequest, chain: Chain) -> None:
    advancing.continue_chain(chain, **api.read(request, CommitForm))


@chain_action()
def restack(request: HttpRequest, chain: Chain) -> None:
    restacking.restack(chain, onto_base=False, **api.read(request, CommitForm))


@chain_action(201)
def add_step(request: HttpRequest, chain: Chain) -> None:
    planning.add_step(chain, **api.read(request, StepForm))


@chain_action()
def shift(request: HttpRequest, chain: Chain) -> None:
    values = api.read(request, ShiftForm)
    planning.shift(find(chain.steps.all(), values["task_id"]), earlier=values["earlier"])
