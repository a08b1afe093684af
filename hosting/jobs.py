"""Every kind of background job, and which worker runs it. See `orchestrator.core.jobs`."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from agents import connections
from agents.logins import SignIn
from automations.night_shifts import AdvanceNightShift
from automations.schedule_runs import SettleScheduleRun
from automations.schedules import RunSchedule
from chains.advancing import AdvanceChain
from checks.runner import RunCheck
from dashboard import notifications
from dashboard.notifications import SendNotification
from landing import coming_conflicts, facts, pull_request_poll
from landing.coming_conflicts import ScanForConflicts
from landing.facts import RefreshFacts
from landing.jobs import AdvanceQueue, CleanUpAfterMerge, SettleLanding
from landing.keeping_green import KeepGreen
from landing.review_merges import SettleReviewMerge
from landing.turn_checks import JudgeTurnCheck
from orchestrator import settings
from orchestrator.core import events, leases
from orchestrator.core.jobs.base import Chore, Job
from orchestrator.core.jobs.dispatcher import Dispatcher
from planning import recaps
from planning.scheduling import StartPlannedTask
from planning.snoozes import WakeSnoozedTask
from planning.writeups import WriteWriteup
from projects.cloning import CloneRepository
from reviews import applicability
from reviews.cleanups import FinishCleanup
from reviews.feedback import DeliverFeedback
from reviews.second_opinions import AskSecondOpinion
from services.jobs import RunService
from tasks import reclaiming, trash
from tasks.terminal_sessions import ReadTerminalSession
from tasks.turns.jobs import RetryFailedTurn, RunTurn, SummariseSession
from tasks.turns.workers import WatchWorker


@contextmanager
def running(*, is_extra: bool = False, with_schedule: bool = True) -> Iterator[Dispatcher]:
    """Run the dispatcher with this worker's jobs. An extra worker runs only turns."""
    with leases.hold(is_extra=is_extra) if settings.ON_POSTGRESQL else nullcontext() as lease:
        jobs: list[Job] = [RunTurn(lease), *([WatchWorker(lease)] if lease else [])]
        if not is_extra:
            jobs += [*for_rows(), *CHORES]
        with Dispatcher(jobs, with_schedule=with_schedule) as dispatcher:
            yield dispatcher


def for_rows() -> list[Job]:
    return [
        RunService(),
        SummariseSession(),
        RetryFailedTurn(),
        ReadTerminalSession(),
        RunCheck(),
        RefreshFacts(),
        JudgeTurnCheck(),
        *for_interrupted_landings(),
        AdvanceQueue(),
        KeepGreen(),
        AdvanceChain(),
        RunSchedule(),
        SettleScheduleRun(),
        AdvanceNightShift(),
        StartPlannedTask(),
        WakeSnoozedTask(),
        DeliverFeedback(),
        FinishCleanup(),
        ScanForConflicts(),
        WriteWriteup(),
        AskSecondOpinion(),
        CloneRepository(),
        SignIn(),
        SendNotification(),
    ]


def for_interrupted_landings() -> list[Job]:
    return [SettleLanding(), CleanUpAfterMerge(), SettleReviewMerge()]


CHORES = [
    connections.CHECK_AGENTS,
    Chore(pull_request_poll.poll, minute="*"),
    Chore(applicability.reconcile_all, minute="*"),
    Chore(recaps.sweep, minute="*/5"),
    Chore(coming_conflicts.sweep, minute="*/5"),
    Chore(facts.add_missing, at_start=True),
    Chore(events.prune, minute="17"),
    Chore(notifications.forget_old, minute="17"),
    Chore(trash.sweep, minute="43", at_start=True),
    Chore(reclaiming.sweep, minute="43", at_start=True),
]
