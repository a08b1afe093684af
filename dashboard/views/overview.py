"""The pages that span projects."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from agents import connections
from automations import night_shifts
from dashboard import insights, notifications, search, work_center
from dashboard.forms import SearchForm
from landing import base_push
from orchestrator.core.forms import IdField, LineField, cleaned
from orchestrator.core.responses import done, is_htmx, page_or_part
from planning.forms import LimitForm
from projects.models import Project
from tasks import budgets, paging

_PLACES = {
    "Work Center": "work",
    "Insights": "insights",
    "Add a project": "new-project",
    "Settings: agents": "settings",
    "Settings: automation and notifications": "automation",
    "Settings: storage and trash": "storage",
}
_PROJECT_PLACES = {
    "new task": "new-task",
    "new chain": "new-chain",
    "board": "board",
    "previews": "previews",
    "settings": "project-settings",
}


class InsightsForm(forms.Form):
    days = forms.ChoiceField(choices=[(days, days) for days in insights.PERIODS], required=False)
    project = IdField()
    agent = LineField(max_length=40, required=False)

    def clean_days(self) -> int:
        return int(self.cleaned_data["days"] or 30)


def show_work_center(request: HttpRequest) -> HttpResponse:
    limit = cleaned(LimitForm(request.GET))["limit"] or work_center.PAGE_SIZE
    found = work_center.read(limit)
    more = paging.next_limit(limit, work_center.PAGE_SIZE, has_more=found.has_more)
    context: dict[str, Any] = {
        "center": found,
        "next_limit": more,
        "landings": base_push.latest_landings(),
    }
    if shift := night_shifts.current():
        context["night"] = night_shifts.summary(shift)
    return page_or_part(request, "dashboard/work.html", "sections", context)


def note_presence(request: HttpRequest) -> HttpResponse:
    notifications.note_presence()
    return done()


def show_insights(request: HttpRequest) -> HttpResponse:
    asked = cleaned(InsightsForm(request.GET))
    context = {"asked": asked, "periods": insights.PERIODS, "report": insights.read(**asked)}
    context["agents"] = connections.agents()
    context |= {"today": budgets.spent_today(), "budget": budgets.of_today()}
    return render(request, "dashboard/insights.html", context)


def find_anything(request: HttpRequest) -> HttpResponse:
    query = cleaned(SearchForm(request.GET))["q"]
    in_palette = is_htmx(request)
    limit = 6 if in_palette else 50
    context = {
        "query": query,
        "in_palette": in_palette,
        "places": _places(query)[: limit if query else 2 * limit],
        "tasks": search.tasks(query, limit),
        "hits": search.messages(query, limit),
    }
    return page_or_part(request, "dashboard/search.html", "results", context)


def _places(query: str) -> list[tuple[str, str]]:
    places = [(label, reverse(name)) for label, name in _PLACES.items()]
    for project in Project.objects.all():
        places.append((project.name, project.get_absolute_url()))
        places += [
            (f"{project.name}: {label}", reverse(name, args=[project.pk]))
            for label, name in _PROJECT_PLACES.items()
            if query
        ]
    return [place for place in places if search.has_words(place[0], query)]
