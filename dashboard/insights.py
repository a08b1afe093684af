"""What was spent and what landed, over the last days."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Any

from django.db.models import Count, Q, QuerySet, Sum

from agents import registry, spending
from agents.models import OneShot
from agents.spending import Total
from agents.templatetags.agent_display import tokens
from orchestrator.core import environment
from planning.models import SuggestionPolicy
from planning.suggestions import FROM_OUTSIDE
from tasks.models import Tally, TallyKind
from tasks.tallies import today

PERIODS = (7, 30, 90)
_SUMS = {
    **spending.SUMS,
    "shipped": Count("task_number", distinct=True, filter=Q(kind=TallyKind.LANDING)),
    "added": Sum("additions", default=0),
    "removed": Sum("deletions", default=0),
}
_POLICIES = {**dict(SuggestionPolicy.choices), FROM_OUTSIDE: "From your MCP client"}


@dataclass(frozen=True)
class Figures:
    spent: Total
    shipped: int
    additions: int
    deletions: int

    @classmethod
    def of(cls, sums: Mapping[str, Any]) -> "Figures":
        return cls(spending.from_sums(sums), sums["shipped"], sums["added"], sums["removed"])


@dataclass(frozen=True)
class Measure:
    name: str
    size: Callable[[Figures], float]
    text: Callable[[Figures], str]


MEASURES = (
    Measure("Tokens", lambda of: of.spent.tokens, lambda of: tokens(of.spent.tokens)),
    Measure("Cost", lambda of: float(of.spent.known_cost), lambda of: of.spent.cost),
    Measure("Tasks shipped", lambda of: of.shipped, lambda of: f"{of.shipped:,}"),
    Measure(
        "Lines landed",
        lambda of: of.additions + of.deletions,
        lambda of: f"+{of.additions:,} −{of.deletions:,}",
    ),
)


@dataclass(frozen=True)
class Bar:
    key: Any
    text: str
    percent: float  # of the largest bar


@dataclass(frozen=True)
class Chart:
    name: str
    total: str
    bars: list[Bar]

    @property
    def peak(self) -> Bar:
        return max(self.bars, key=lambda bar: bar.percent)


@dataclass(frozen=True)
class Line:
    key: Any
    label: str
    bars: list[Bar]  # one for each measure


@dataclass(frozen=True)
class Report:
    charts: list[Chart]
    by_project: list[Line]
    by_agent: list[Line]
    own_jobs: list[tuple[str, int, Total]]
    suggestions: list[tuple[str, int, int]]  # for each policy, how many were filed and accepted


def read(days: int, project: int | None = None, agent: str = "") -> Report:
    dates = [today() - timedelta(days=back) for back in reversed(range(days))]
    chosen = {name: value for name, value in (("project", project), ("agent", agent)) if value}
    rows = Tally.objects.filter(day__gte=dates[0], **chosen)
    work = rows.filter(kind__in=(TallyKind.TURN, TallyKind.LANDING))
    whole, nothing = (Figures.of(each.aggregate(**_SUMS)) for each in (work, work.none()))
    by_day = dict.fromkeys(dates, nothing) | _grouped(work, "day")
    names = dict(work.values_list("project", "project__name").distinct())
    return Report(
        [Chart(each.name, each.text(whole), _bars(each, by_day)) for each in MEASURES],
        _lines(_grouped(work, "project"), lambda pk: names.get(pk) or "Deleted projects"),
        _lines(_grouped(work, "agent"), registry.label),
        _own_jobs(dates[0]),
        _suggestions(rows),
    )


def _grouped(rows: QuerySet[Tally], field: str) -> dict[Any, Figures]:
    return {sums[field]: Figures.of(sums) for sums in rows.values(field).annotate(**_SUMS)}


def _bars(measure: Measure, figures: dict[Any, Figures]) -> list[Bar]:
    largest = max(map(measure.size, figures.values()), default=0) or 1
    return [
        Bar(key, measure.text(of), round(100 * measure.size(of) / largest, 1))
        for key, of in figures.items()
    ]


def _lines(figures: dict[Any, Figures], label: Callable[[Any], str]) -> list[Line]:
    figures = dict(sorted(figures.items(), key=lambda pair: -pair[1].spent.tokens))
    columns = [_bars(measure, figures) for measure in MEASURES]
    return [
        Line(bars[0].key, label(bars[0].key), list(bars)) for bars in zip(*columns, strict=True)
    ]


def _own_jobs(first_day: date) -> list[tuple[str, int, Total]]:
    start = datetime.combine(first_day, time(), environment.persons_time_zone())
    jobs = OneShot.objects.filter(created_at__gte=start).values("purpose").order_by("purpose")
    return [
        (sums["purpose"], sums["runs"], spending.from_sums(sums))
        for sums in jobs.annotate(runs=Count("pk"), **spending.SUMS)
    ]


def _suggestions(rows: QuerySet[Tally]) -> list[tuple[str, int, int]]:
    accepted = Tally.objects.filter(kind=TallyKind.ACCEPTED).values("task_number")
    filed = rows.filter(kind=TallyKind.SUGGESTED).values_list("policy").order_by("policy")
    counts = filed.annotate(all=Count("pk"), taken=Count("pk", filter=Q(task_number__in=accepted)))
    return [(_POLICIES[policy], count, taken) for policy, count, taken in counts]
