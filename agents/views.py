from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from agents import actions, registry
from agents.forms import DriverSettingsForm, PreferencesForm
from orchestrator.core import edits
from orchestrator.core.forms import cleaned
from orchestrator.core.responses import done


def save_settings(request: HttpRequest, agent: str) -> HttpResponse:
    driver = registry.find(agent)
    actions.save_settings(driver, cleaned(DriverSettingsForm(request.POST, driver)))
    return done("Saved.")


def save_preferences(request: HttpRequest) -> HttpResponse:
    form = PreferencesForm(request.POST)
    actions.save_preferences(**edits.edited(form))
    return edits.saved(form)


def run_controls(request: HttpRequest) -> HttpResponse:
    """Render the run pickers again, since each one's options depend on the others' values."""
    prefix = request.GET.get("prefix", "")
    chosen = {name: request.GET.get(prefix + name, "") for name in ("agent", "model", "reasoning")}
    context = {**chosen, "prefix": prefix, "mode": request.GET.get("permission_mode", "")}
    return render(request, "agents/run_controls.html", context)
