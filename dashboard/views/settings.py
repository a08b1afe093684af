import json
from datetime import timedelta

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone

from agents import connections, spending
from agents.forms import PreferencesForm
from agents.models import OneShot, Preferences
from dashboard import actions, notifications
from dashboard.forms import AutomationForm
from orchestrator.core import auth, edits
from orchestrator.core.models import Credential
from orchestrator.core.processes import own_command
from planning.models import Automation, RecapMode, SuggestionPolicy


def _month_of_jobs(**which: str) -> dict[str, object]:
    month = OneShot.objects.filter(created_at__gt=timezone.now() - timedelta(days=30), **which)
    return {"job_count": month.count(), "job_total": spending.total(month)}


def show_agents(request: HttpRequest) -> HttpResponse:
    preferences = Preferences.current()
    context = {
        "agents": connections.agents_without_waiting(),
        "all_agents": connections.all_agents(),
        "preferences": preferences,
        "marks": edits.marks(PreferencesForm, preferences),
    }
    return render(request, "dashboard/settings.html", context | _month_of_jobs())


def show_automation(request: HttpRequest) -> HttpResponse:
    automation = Automation.current()
    context = {
        "automation": automation,
        "marks": edits.marks(AutomationForm, automation, **(limits := actions.spending_limits())),
        "limits": limits,
        "policies": SuggestionPolicy.choices,
        "recap_modes": RecapMode.choices,
    }
    return render(request, "dashboard/automation.html", context | _month_of_jobs(purpose="recap"))


def save_automation(request: HttpRequest) -> HttpResponse:
    form = AutomationForm(request.POST)
    actions.save_automation(**edits.edited(form))
    if "test" in request.POST:
        urls = Automation.current().notify_urls
        notifications.send(urls, "Orchestrator", "Notifications reach you here.")
        return edits.saved(form, Automation.current().notify_error or "Saved, and sent a test.")
    return edits.saved(form)


def make_mcp_entry(request: HttpRequest) -> HttpResponse:
    command, *arguments = own_command("mcp")
    token = auth.issue(Credential.Kind.MCP_TOKEN)
    env = {"ORCH_MCP_TOKEN": token, "ORCH_HOME": str(settings.HOME.path)}
    entry = {"mcpServers": {"orchestrator": {"command": command, "args": arguments, "env": env}}}
    return render(
        request, "dashboard/automation.html#entry", {"entry": json.dumps(entry, indent=2)}
    )
