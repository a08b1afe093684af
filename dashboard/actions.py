from typing import Any

from agents.models import Preferences
from dashboard import notifications
from orchestrator.core import db
from planning.models import Automation

_LIMITS = ("daily_budget_usd", "most_plan_percent")


def spending_limits() -> dict[str, Any]:
    chosen = Preferences.current()
    return {name: getattr(chosen, name) for name in _LIMITS}


def save_automation(**values: Any) -> None:
    if urls := values.get("notify_urls"):
        notifications.check_urls(urls)
        notifications.note_presence()  # so that needs that already exist are not sent
    limits = {name: values.pop(name) for name in _LIMITS if name in values}
    if "daily_budget_usd" in limits:
        limits["raised_on"] = None
    with db.write(durable=True):
        Preferences.objects.update_or_create(pk=1, defaults=limits)
        Automation.objects.update_or_create(pk=1, defaults={**values, "notify_error": ""})
