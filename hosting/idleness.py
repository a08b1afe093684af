"""Reports whether this instance is idle, for a host that puts idle instances to sleep."""

from django.db.models import Min
from django.http import HttpRequest, HttpResponse, JsonResponse

from chains.models import Step, StepState
from checks.models import LIVE_STATES, CheckRun
from dashboard import notifications
from landing.local import recovery
from landing.models import LandingRequest
from orchestrator.core.jobs.base import LIVE_JOB_STATES
from planning.models import Writeup
from projects.models import Clone
from reviews.models import SecondOpinion
from services.models import Service, ServiceState
from tasks.models import Card, Handoff, Task, Turn
from terminal import shells


def report(request: HttpRequest) -> HttpResponse:
    """Open questions and dev servers do not count as busy, because both come back on a restart."""
    running = Service.objects.filter(state=ServiceState.RUNNING)
    jobs = [
        Handoff.objects.filter(is_pending=True),
        Writeup.objects.filter(state__in=LIVE_JOB_STATES),
        Clone.objects.filter(state__in=LIVE_JOB_STATES),
        Task.with_trash.filter(pk__in=recovery.tasks_being_landed()),
        Step.objects.live().filter(state=StepState.FINISHING),
        running.filter(serves=False),
        CheckRun.objects.filter(state__in=LIVE_STATES),
        LandingRequest.objects.queued(),
        SecondOpinion.objects.live(),
    ]
    parked = Card.objects.holding_up_a_turn().values("task")
    busy = {
        "runningTurns": Turn.objects.live().exclude(task__in=parked).count(),
        "runningJobs": sum(rows.count() for rows in jobs),
        "busyTerminals": sum(shell.is_busy for shell in shells.all_open()),
    }
    plans = Task.objects.open().aggregate(Min("start_at"), Min("resume_at")).values()
    is_watched = notifications.is_someone_present()
    return JsonResponse(
        {
            "idle": not any(busy.values()) and not is_watched,
            **busy,
            "watched": is_watched,
            "runningServices": running.filter(serves=True).count(),
            "wakeAt": min(filter(None, plans), default=None),
        }
    )
