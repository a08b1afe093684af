from django.core.management.base import BaseCommand

from hosting.serving.mcp_server import DESCRIPTION


class Command(BaseCommand):
    """Only for `help`: the entry point runs it without Django."""

    help = DESCRIPTION
