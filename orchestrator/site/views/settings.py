import json
from datetime import timedelta

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone

from agents import connections, spending
from agents.models import OneShot, Preferences
from orchestrator.core import auth
from orchestrator.core.forms import cleaned
from orchestrator.core.models import Credential
from orchestrator.core.processes import own_command
from orchestrator.core.responses import done
from tasks import actions
from tasks.attention import notifications
from tasks.forms import AutomationForm
from tasks.models import Automation, RecapMode, SuggestionPolicy


def _month_of_jobs(**which: str) -> dict[str, object]:
    month = OneShot.objects.filter(created_at__gt=timezone.now() - timedelta(days=30), **which)
    return {"job_count": month.count(), "job_total": spending.total(month)}


def show_agents(request: HttpRequest) -> HttpResponse:
    context = {
        "agents": connections.for_a_page(),
        "all_agents": connections.all_agents(),
        "preferences": Preferences.current(),
    }
    return render(request, "site/settings.html", context | _month_of_jobs())


def show_automation(request: HttpRequest) -> HttpResponse:
    context = {
        "automation": Automation.current(),
        "policies": SuggestionPolicy.choices,
        "recap_modes": RecapMode.choices,
    }
    return render(request, "site/automation.html", context | _month_of_jobs(purpose="recap"))


def save_automation(request: HttpRequest) -> HttpResponse:
    values = cleaned(AutomationForm(request.POST))
    actions.save_automation(**values)
    if "test" in request.POST:
        notifications.send(values["notify_urls"], "Orchestrator", "Notifications reach you here.")
        return done(Automation.current().notify_error or "Saved, and sent a test.")
    return done("Saved.")


def make_mcp_entry(request: HttpRequest) -> HttpResponse:
    command, *arguments = own_command("mcp")
    token = auth.issue(Credential.Kind.MCP_TOKEN)
    env = {"ORCH_MCP_TOKEN": token, "ORCH_HOME": str(settings.HOME.path)}
    entry = {"mcpServers": {"orchestrator": {"command": command, "args": arguments, "env": env}}}
    return render(request, "site/automation.html#entry", {"entry": json.dumps(entry, indent=2)})
