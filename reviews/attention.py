"""How reviews show outside their own tab."""

from collections.abc import Iterator

from django.db.models import F, QuerySet
from django.urls import reverse

from orchestrator.core.db import RareRows
from orchestrator.core.text import first_line
from reviews.models import Request, State
from tasks.attention import Item, Wait
from tasks.models import CLOSED_STATUSES, Task
from tasks.panes import Pane

_PENDING = RareRows(
    Request.objects.filter(state=State.PENDING)
    .exclude(required=False, task__status__in=CLOSED_STATUSES)  # those no longer matter
    .select_related("current")
    .annotate(epoch=F("task__checkout__content_epoch"))
)


def pending_reviews(tasks: QuerySet[Task]) -> Iterator[Item]:
    for request in _PENDING.filter(task__in=tasks):
        submission = request.submission
        yield Item(
            request.task_id,
            "review",
            "Review",
            submission.created_at,
            first_line(submission.summary, 400),
            "reviews/controls.html#inline",
            request,
            covers="finished",
            url=submission.url_in(request.task_id),
        )


def unsatisfied_reviews(tasks: QuerySet[Task]) -> Iterator[Wait]:
    held = Request.objects.unsatisfied().filter(task__in=tasks).values_list("task", flat=True)
    return (Wait(pk, "Required review unsatisfied") for pk in held)


def pane(task: Task) -> Pane:
    states = set(task.reviews.values_list("state", flat=True))
    url = reverse("review-panel", args=[task.pk])
    return Pane("review", "Review", "shield-check", url, bool(states), State.PENDING in states)
