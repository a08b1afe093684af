"""The JSON routes. The pages post their forms to these too."""

from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django_htmx.http import HttpResponseClientRedirect, HttpResponseClientRefresh

from automations import night_shifts, saved_prompts, schedules, task_lists
from automations.forms import NightShiftForm, SavedPromptForm, ScheduleForm, TaskListForm
from automations.models import NightShift, SavedPrompt, Schedule
from orchestrator.core import api
from orchestrator.core.errors import NotFound
from orchestrator.core.lookup import find
from orchestrator.core.responses import is_htmx
from projects.models import Project
from tasks.api.shared import task_response

Json = dict[str, Any]


def _answer(request: HttpRequest, body: Json, status: int = 200) -> HttpResponse:
    return HttpResponseClientRefresh() if is_htmx(request) else JsonResponse(body, status=status)


def _prompt_json(row: SavedPrompt | Schedule) -> Json:
    choices = api.as_json(row, "agent", "model", "reasoning", "permission_mode")
    return api.as_json(row, "id", "project_id", "title", "description") | {
        name: value or None for name, value in choices.items()
    }


def _schedule_json(schedule: Schedule) -> Json:
    return {
        **_prompt_json(schedule),
        **api.as_json(schedule, "cron", "time_zone"),
        "budgetUsd": api.as_number(schedule.budget_usd),
        "paused": not schedule.next_at,
        "nextRuns": schedules.next_runs(schedule),
    }


def find_schedule(schedule_id: int) -> Schedule:
    return find(Schedule.objects.filter(project__trashed_at=None), schedule_id)


def list_schedules(request: HttpRequest, project_id: int) -> HttpResponse:
    listed = find(Project, project_id).schedules.all()
    return JsonResponse({"schedules": list(map(_schedule_json, listed))})


def create_schedule(request: HttpRequest, project_id: int) -> HttpResponse:
    schedule = schedules.save(find(Project, project_id), None, **api.read(request, ScheduleForm))
    return _answer(request, _schedule_json(schedule), 201)


def get_schedule(request: HttpRequest, schedule_id: int) -> HttpResponse:
    schedule = find_schedule(schedule_id)
    names = ("task_id", "due_at", "missed", "outcome", "reply")
    runs = [api.as_json(each, *names) for each in schedule.runs.all()]
    return _answer(request, _schedule_json(schedule) | {"runs": runs})


def update_schedule(request: HttpRequest, schedule_id: int) -> HttpResponse:
    schedule = find_schedule(schedule_id)
    values = api.read(request, ScheduleForm, partial=not is_htmx(request))
    if values.get("agent", schedule.agent) != schedule.agent:
        values = {"model": "", "reasoning": "", **values}
    schedules.save(schedule.project, schedule, **values)
    return get_schedule(request, schedule_id)


def pause_schedule(request: HttpRequest, schedule_id: int) -> HttpResponse:
    schedules.pause(find_schedule(schedule_id))
    return get_schedule(request, schedule_id)


def resume_schedule(request: HttpRequest, schedule_id: int) -> HttpResponse:
    schedules.resume(find_schedule(schedule_id))
    return get_schedule(request, schedule_id)


def delete_schedule(request: HttpRequest, schedule_id: int) -> HttpResponse:
    schedules.remove(find_schedule(schedule_id))
    return _answer(request, {"id": schedule_id})


def run_schedule(request: HttpRequest, schedule_id: int) -> HttpResponse:
    task = schedules.run_now(find_schedule(schedule_id))
    if is_htmx(request):
        return HttpResponseClientRedirect(task.get_absolute_url())
    return task_response(task.pk, 201)


def list_prompts(request: HttpRequest, project_id: int) -> HttpResponse:
    listed = saved_prompts.of(find(Project, project_id))
    return _answer(request, {"prompts": list(map(_prompt_json, listed))})


def save_prompt(request: HttpRequest, project_id: int, prompt_id: int = 0) -> HttpResponse:
    project = find(Project, project_id)
    known = find(saved_prompts.of(project), prompt_id) if prompt_id else None
    prompt = saved_prompts.save(project, known, **api.read(request, SavedPromptForm))
    return _answer(request, _prompt_json(prompt), 200 if known else 201)


def delete_prompt(request: HttpRequest, project_id: int, prompt_id: int) -> HttpResponse:
    saved_prompts.remove(find(saved_prompts.of(find(Project, project_id)), prompt_id))
    return list_prompts(request, project_id)


def create_tasks(request: HttpRequest, project_id: int) -> HttpResponse:
    project = find(Project, project_id)
    tasks = task_lists.create(project, **api.read(request, TaskListForm))
    if is_htmx(request):
        return HttpResponseClientRedirect(project.get_absolute_url())
    return JsonResponse({"taskIds": [task.pk for task in tasks]}, status=201)


def _require_shift() -> NightShift:
    if shift := night_shifts.current():
        return shift
    raise NotFound("not_found", "There is no night shift.")


def get_shift(request: HttpRequest, status: int = 200) -> HttpResponse:
    found = night_shifts.summary(shift := _require_shift())
    groups = {
        api.camel_case(name): [task.pk for task in each] for name, each in found.groups.items()
    }
    amounts = {"budgetUsd": shift.budget_usd, "spentUsd": found.spent.known_cost}
    return _answer(
        request,
        api.as_json(shift, "at_once", "ends_at", "ended_at")
        | {name: api.as_number(each) for name, each in amounts.items()}
        | {"hasUnknownCost": found.spent.unpriced, **groups},
        status,
    )


def begin_shift(request: HttpRequest) -> HttpResponse:
    night_shifts.begin(**api.read(request, NightShiftForm))
    return get_shift(request, 201)


def end_shift(request: HttpRequest) -> HttpResponse:
    night_shifts.end(_require_shift())
    return get_shift(request)


def dismiss_shift(request: HttpRequest) -> HttpResponse:
    night_shifts.dismiss(_require_shift())
    return _answer(request, {})
