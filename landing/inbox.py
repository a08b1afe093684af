"""Finished work as the Work Center holds it: being checked, failing, or ready to land."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django.db.models import BooleanField, Exists, ExpressionWrapper, F, OuterRef, Q, QuerySet
from django.urls import reverse

from chains.models import Step
from landing import actions, merge_bar, queue
from landing.models import (
    LandingRequest,
    PullRequest,
    PullRequestState,
    Route,
    TurnCheck,
    TurnCheckState,
)
from landing.models.turn_check import UNDER_WAY
from orchestrator.core.db import RareRows
from orchestrator.core.errors import Refusal
from projects.models import LandsBy
from reviews.models import Request, State
from tasks import attention_sources
from tasks.actions import mark_seen
from tasks.attention import Item, Suppression, Wait
from tasks.models import BEGUN_STATUSES, CheckResult, Status, Task, TaskFacts, Turn, TurnState

_OF_TASK = {"task": OuterRef("task")}
_IS_IDLE = Q(~Exists(Turn.objects.live().filter(**_OF_TASK)), task__status__in=BEGUN_STATUSES)
# Landing, or a chain, already speaks for such a task.
_IS_UNDECIDED = Q(
    ~Exists(Step.objects.unlanded().filter(**_OF_TASK)),
    ~Exists(LandingRequest.objects.queued().filter(**_OF_TASK)),
    ~Exists(LandingRequest.objects.needing_the_person().filter(**_OF_TASK)),
)
_CHECKS = TurnCheck.objects.filter(_IS_IDLE, _IS_UNDECIDED)
_BEING_CHECKED = RareRows(TurnCheck.objects.filter(_IS_IDLE, state__in=UNDER_WAY))
_FAILING = RareRows(_CHECKS.filter(state__in=(TurnCheckState.FAILED, TurnCheckState.BASE_FAILING)))
_PUSHED = PullRequest.objects.filter(state=PullRequestState.OPEN, tree=OuterRef("tree"), **_OF_TASK)
_UNSATISFIED = Request.objects.unsatisfied().filter(**_OF_TASK)
_READY = TaskFacts.objects.filter(
    _IS_IDLE,
    _IS_UNDECIDED,
    ~Exists(_PUSHED),
    ~Exists(Request.objects.filter(state=State.PENDING, **_OF_TASK)),
    ~Exists(_UNSATISFIED.exclude(state=State.ACCEPTED)),
    files__gt=0,
    epoch=F("task__checkout__content_epoch"),
    check_result__in=(CheckResult.NONE, CheckResult.PASSED),
)
_READY_TURNS = RareRows(
    attention_sources.last_turns(Task.objects.filter(pk__in=_READY.values("pk"))).filter(
        Q(state=TurnState.OK) | Q(state=TurnState.STOPPED, task__status=Status.IN_REVIEW)
    )
)
_OUTDATED = RareRows(
    Request.objects.unsatisfied().filter(state=State.ACCEPTED, task__status__in=BEGUN_STATUSES)
)


@dataclass(frozen=True)
class Ready:
    pk: int  # its last turn's
    has_outdated_review: bool
    needs_description: bool  # for the pull request that would be opened

    @property
    def lands_as_it_is(self) -> bool:
        return not (self.has_outdated_review or self.needs_description)


def failed_checks(tasks: QuerySet[Task]) -> Iterator[Item | Suppression]:
    yield from (Suppression(pk, "finished") for pk in _BEING_CHECKED.ids())
    if not (ids := _FAILING.ids()):
        return
    failing = TurnCheck.objects.filter(pk__in=ids, task__in=tasks).select_related("run", "base_run")
    for check in failing.annotate(base_branch=F("task__checkout__base_branch")):
        is_base = check.state == TurnCheckState.BASE_FAILING
        if run := check.base_run if is_base else check.run:
            yield Item(
                check.pk,
                "base_failing" if is_base else "check_failure",
                f"{check.base_branch} fails its check" if is_base else "Check failed",
                run.created_at if is_base else check.changed_at,
                run.ending,
                f"landing/inbox.html#{'base-failing' if is_base else 'check-failure'}",
                run,
                outage=f"base-{run.pk}" if is_base else "",
                covers="finished",
                url=reverse("task-diff", args=[check.pk]),
            )


def ready_work(tasks: QuerySet[Task]) -> Iterator[Item]:
    if not (ids := _READY_TURNS.ids()):
        return
    # Only its diff can tell whether an outdated acceptance can be carried.
    outdated = {review.task_id for review in _OUTDATED.filter()}
    turns = Turn.objects.filter(pk__in=ids, task__in=tasks)
    is_open = Exists(PullRequest.objects.filter(state=PullRequestState.OPEN, **_OF_TASK))
    unopened = Q(~is_open, task__project__lands_by=LandsBy.PULL_REQUEST)
    shown: QuerySet[Any] = turns.only("task", "created_at", "ended_at", "last_words")
    for turn in shown.annotate(is_first=ExpressionWrapper(unopened, BooleanField())):
        yield Item(
            turn.task_id,
            "ready",
            "Ready to land",
            turn.ended_at or turn.created_at,
            turn.last_words,
            "landing/inbox.html#ready",
            Ready(turn.pk, turn.task_id in outdated, turn.is_first),
            continues="finished",
            url=reverse("task-diff", args=[turn.task_id]),
        )


def checks_under_way(tasks: QuerySet[Task]) -> Iterator[Wait]:
    return (Wait(check.pk, "Being checked") for check in _BEING_CHECKED.filter(task__in=tasks))


def land(task: Task, *, is_one_of_many: bool = False, **shown: Any) -> str:
    """Land by the project's usual route, or several by the queue. Returns what happened."""
    if task.comments.waiting().exists():
        raise Refusal("comments_unsent", "Its diff has comments that are not sent. Open it first.")
    route, base = merge_bar.usual_route(task.project), task.checkout.base_branch
    if route == Route.QUEUE or (route == Route.MERGE and is_one_of_many):
        queue.add(task, **shown)
        return f"“{task}” is in the queue for {base}."
    actions.land(task, route, **shown)
    mark_seen(task)
    return f"“{task}” has " + (f"landed on {base}." if route == Route.MERGE else "a pull request.")
