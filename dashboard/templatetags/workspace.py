"""Tags that load the rail, task list and tray, so that other apps' views need not."""

from django import template
from django.conf import settings
from django.utils.crypto import salted_hmac

from dashboard import workspace
from orchestrator.core.sandbox import probe
from worktrees.models import WorktreePreferences

register = template.Library()
register.simple_tag(workspace.overview, name="read_overview")
register.simple_tag(workspace.tray, name="read_tray")
register.simple_tag(workspace.login_outages, name="login_outages")
register.simple_tag(workspace.list_page, name="list_page")


@register.simple_tag
def unanswered_sandbox_fault() -> str:
    """Why the sandbox cannot run, until the person has chosen to go on without it."""
    fault = probe.fault()
    return "" if fault and WorktreePreferences.current().may_run_unconfined else fault


@register.simple_tag
def is_demo() -> bool:
    return bool(settings.DEMO_WORKSPACE)


@register.simple_tag
def storage_prefix() -> str:
    """A prefix for browser storage, so that data folders served at one address share no drafts."""
    return salted_hmac("browser storage", "").hexdigest()[:10]
