"""Lets any app's page sit in the workspace without its view knowing the rest."""

from django import template
from django.conf import settings
from django.utils.crypto import salted_hmac

from dashboard import workspace

register = template.Library()
register.simple_tag(workspace.overview, name="read_overview")
register.simple_tag(workspace.tray, name="read_tray")
register.simple_tag(workspace.login_outages, name="login_outages")
register.simple_tag(workspace.list_page, name="list_page")


@register.simple_tag
def is_demo() -> bool:
    return bool(settings.DEMO_WORKSPACE)


@register.simple_tag
def storage_prefix() -> str:
    """Keeps drafts apart when two data folders are served, in turn, at one address."""
    return salted_hmac("browser storage", "").hexdigest()[:10]
