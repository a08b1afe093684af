from django.core.management.base import BaseCommand

from hosting.serving.mcp_server import DESCRIPTION


class Command(BaseCommand):
    """Exists only so that `help` lists it. `hosting.cli` runs `mcp` without loading Django."""

    help = DESCRIPTION
