"""Tags that load the rail, task list and tray, so that other apps' views need not."""

from django import template
from django.conf import settings
from django.utils.crypto import salted_hmac

from dashboard import workspace
from orchestrator.core.sandbox import probe
from projects.models import Project
from worktrees import confinement

register = template.Library()
register.simple_tag(workspace.overview, name="read_overview")
register.simple_tag(workspace.tray, name="read_tray")
register.simple_tag(workspace.login_outages, name="login_outages")
register.simple_tag(workspace.list_page, name="list_page")


@register.simple_tag
def unanswered_sandbox_fault() -> str:
    """Why the sandbox cannot run, unless the person has chosen to do without it."""
    if not (fault := probe.fault()):
        return ""
    return fault if any(map(confinement.is_confined, Project.objects.all() or [Project()])) else ""


@register.simple_tag
def is_demo() -> bool:
    return bool(settings.DEMO_WORKSPACE)


@register.simple_tag
def storage_prefix() -> str:
    """A prefix for browser storage, so that data folders served at one address share no drafts."""
    return salted_hmac("browser storage", "").hexdigest()[:10]
