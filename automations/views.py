"""The pages and dialogs. Their forms post to the routes in `api`."""

from datetime import timedelta
from zoneinfo import ZoneInfo

from django.db.models import Prefetch
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone

from agents import connections
from automations import cron, night_shifts, saved_prompts, schedules, task_lists
from automations.forms import TimingForm, time_zones
from automations.models import SavedPrompt, Schedule, ScheduleRun
from orchestrator.core import environment
from orchestrator.core.errors import BadInput
from orchestrator.core.forms import TextField, cleaned
from orchestrator.core.lookup import find
from projects.models import Project
from tasks.forms import MESSAGE_LENGTH
from tasks.views import last_choices

_RUNS_SHOWN = 20
_MORNING_HOUR = 7


def show_automations(request: HttpRequest, project_id: int) -> HttpResponse:
    project = find(Project, project_id)
    runs = Prefetch("runs", ScheduleRun.objects.all()[:_RUNS_SHOWN], to_attr="latest_runs")
    listed = [
        (each, cron.in_words(each.cron), schedules.next_runs(each))
        for each in project.schedules.prefetch_related(runs)
    ]
    context = {"project": project, "schedules": listed, "prompts": saved_prompts.of(project)}
    return render(request, "automations/schedules.html", context)


def _defaults(project: Project) -> dict[str, str]:
    names = ("agent", "model", "reasoning")
    chosen = {name: getattr(project, f"default_{name}") for name in names}
    return chosen | {"permission_mode": project.default_mode}


def edit_schedule(request: HttpRequest, project_id: int, schedule_id: int = 0) -> HttpResponse:
    project = find(Project, project_id)
    if schedule_id:
        row = find(project.schedules.all(), schedule_id)
    else:
        zone = environment.persons_time_zone_name().lower()
        timing = {"cron": next(iter(cron.PRESETS)), "time_zone": time_zones().get(zone, "UTC")}
        row = Schedule(**timing, **_defaults(project))
    context = {"project": project, "row": row, "presets": cron.PRESETS, "zones": time_zones()}
    return render(request, "automations/schedules.html#schedule-form", context)


def preview_times(request: HttpRequest) -> HttpResponse:
    if not request.GET.get("cron"):
        return HttpResponse()
    try:
        line, zone = cleaned(TimingForm(request.GET)).values()
    except BadInput as refusal:
        return render(request, "automations/schedules.html#times", {"fault": refusal.message})
    times = (
        each.astimezone(ZoneInfo(zone)) for each in cron.next_times(line, zone, timezone.now())
    )
    context = {"words": cron.in_words(line), "times": [f"{each:%a %d %b %H:%M}" for each in times]}
    return render(request, "automations/schedules.html#times", context)


def edit_prompt(request: HttpRequest, project_id: int, prompt_id: int = 0) -> HttpResponse:
    project = find(Project, project_id)
    new = SavedPrompt(project=project, **_defaults(project))
    row = find(saved_prompts.of(project), prompt_id) if prompt_id else new
    return render(
        request, "automations/schedules.html#prompt-form", {"project": project, "row": row}
    )


def show_task_list(request: HttpRequest, project_id: int) -> HttpResponse:
    project = find(Project, project_id)
    context = {"project": project, "chosen": last_choices.recall(request, project)}
    return render(request, "automations/task_list.html", context)


def preview_task_list(request: HttpRequest) -> HttpResponse:
    parsed = task_lists.parse(TextField().to_python(request.POST.get("text", "")[:MESSAGE_LENGTH]))
    return render(request, "automations/task_list.html#preview", {"parsed": parsed})


def plan_shift(request: HttpRequest) -> HttpResponse:
    now = timezone.now().astimezone(environment.persons_time_zone())
    morning = now.replace(hour=_MORNING_HOUR, minute=0, second=0, microsecond=0)
    listed = night_shifts.candidates().select_related("project").only("title", "project__name")
    context = {
        "tasks": listed.order_by("-priority", "pk")[:200],
        "morning": morning + timedelta(days=morning <= now),
        "agents": connections.agents_without_waiting(),
    }
    return render(request, "automations/night_shift.html#form", context)
