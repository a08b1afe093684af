from typing import Any

from dashboard import notifications
from orchestrator.core import db
from planning.models import Automation


def save_automation(**values: Any) -> None:
    if urls := values.get("notify_urls"):
        notifications.check_urls(urls)
        notifications.note_presence()  # so that needs that already exist are not sent
    with db.write(durable=True):
        Automation.objects.update_or_create(pk=1, defaults={**values, "notify_error": ""})
