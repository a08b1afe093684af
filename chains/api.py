from django.http import HttpRequest, HttpResponse, JsonResponse

from chains import counts, planning, progress, revising
from chains.forms import ChainForm, StepIdForm
from chains.models import Chain
from orchestrator.core import api
from orchestrator.core.lookup import find
from projects.models import Project
from tasks.models import Task
from tasks.serializers import tasks_json
from tasks.waivers import person_who_waives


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


def get_chain(request: HttpRequest, chain_id: int) -> HttpResponse:
    return _response(find_chain(chain_id))


def discard(request: HttpRequest, chain_id: int) -> HttpResponse:
    chain, values = find_chain(chain_id), api.read(request, StepIdForm)
    revising.discard(chain, values["task_id"], person_who_waives(request))
    return _response(chain)


chain_action = api.Adapter(find_chain, _response)
