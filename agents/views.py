from collections.abc import Callable

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from agents import actions, logins, registry
from agents.contract import Driver
from agents.forms import CodeForm, DriverSettingsForm, KeyForm, PreferencesForm
from orchestrator.core import edits
from orchestrator.core.api import View
from orchestrator.core.forms import cleaned
from orchestrator.core.responses import done


def button(action: Callable[[Driver], object], news: str = "") -> View:
    """The view for an action that takes nothing but the agent."""

    def view(request: HttpRequest, agent: str) -> HttpResponse:
        action(registry.find(agent))
        return done(news)

    return view


def save_key(request: HttpRequest, agent: str) -> HttpResponse:
    actions.save_key(registry.find(agent), **cleaned(KeyForm(request.POST)))
    return done("The key is saved.")


def paste_code(request: HttpRequest, agent: str) -> HttpResponse:
    logins.paste_code(registry.find(agent), **cleaned(CodeForm(request.POST)))
    return done("Checking the code…")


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
