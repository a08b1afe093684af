"""The one rule for whether a task may start by itself. Planned starts and chains both use it."""

from typing import Any

from django.db import models
from django.db.models import Case, Count, Exists, OuterRef, Q, QuerySet, Subquery, Value, When
from django.db.models.functions import Coalesce, Now, NullIf

from agents import meters
from agents.models import AgentStatus, Preferences
from projects.models import Project
from tasks import budgets
from tasks.models import BEGUN_STATUSES, AgentEdit, Dependency, EditState, Task, Turn

HAS_PLANNED_START = Q(auto_start=True) | Q(start_at__isnull=False)


class StartHold(models.TextChoices):
    NONE = "", "It may start"
    NOT_YET = "not_yet", "Its time has not come"
    BLOCKED = "blocked", "It waits for another task"
    AGENT_EDIT = "agent_edit", "It waits for you to keep or revert an agent's edit"
    TOO_MANY_UNREVIEWED = "too_many_unreviewed", "Starts once fewer tasks await you"
    OVER_BUDGET = "over_budget", "Starts tomorrow, or once today’s budget is raised"
    PLAN_USED = "plan_used", "Starts once its agent’s plan has room again"


def with_start_hold(tasks: QuerySet[Task]) -> QuerySet[Any]:
    """Annotate `start_hold`: the first reason why a task may not start by itself now, or empty."""
    unmet = Dependency.objects.unmet().filter(task=OuterRef("pk"))
    unkept = AgentEdit.objects.filter(state=EditState.NEW, task__trashed_at=None)
    own = unkept.filter(task=OuterRef("pk"))
    is_edited = (
        Q(Exists(unkept.filter(task__dependents__task=OuterRef("pk"))))
        | Exists(own.filter(AgentEdit.of_field("depends_on")))
        # A chain's step has no planned start, so other edits and the cap below do not hold it.
        | (HAS_PLANNED_START & Exists(own))
    )
    holds = {
        StartHold.NOT_YET: Q(start_at__gt=Now()),
        StartHold.BLOCKED: Exists(unmet),
        StartHold.AGENT_EDIT: is_edited,
        StartHold.TOO_MANY_UNREVIEWED: HAS_PLANNED_START & Q(project__in=_full_projects()),
    }
    cases = (When(condition, then=Value(hold.value)) for hold, condition in holds.items())
    return tasks.annotate(start_hold=Case(*cases, default=Value("")))


def for_spending(agent: str) -> StartHold:
    """Why no task of this agent may start by itself now, if its own rows would let it."""
    if (budget := budgets.of_today()) and budget.is_reached:
        return StartHold.OVER_BUDGET
    if most := Preferences.current().most_plan_percent:
        windows = (
            one for each in AgentStatus.objects.filter(agent=agent) for one in meters.of(each)
        )
        # A reading with no reset time would hold starts for ever, since only a turn renews it.
        if any(
            each.used_percent > most and each.resets_at and not each.has_reset for each in windows
        ):
            return StartHold.PLAN_USED
    return StartHold.NONE


def _full_projects() -> QuerySet[Project]:
    """The projects that have reached their cap on unreviewed work.

    A stack counts once: by its bottom task, or once that has landed, by the commit it landed as.
    """
    awaiting = Task.objects.filter(
        ~Exists(Turn.objects.live().filter(task=OuterRef("pk"))),
        Q(checkout__stack_base="") | ~Q(checkout__inherited_commit=""),
        project=OuterRef("pk"),
        status__in=BEGUN_STATUSES,
    )
    stack = Coalesce(NullIf("checkout__inherited_commit", Value("")), "checkout__key")
    counted = awaiting.order_by().values("project").annotate(count=Count(stack, distinct=True))
    return Project.objects.filter(
        most_unreviewed__gt=0, most_unreviewed__lte=Subquery(counted.values("count"))
    )
