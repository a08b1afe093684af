"""Exists only so that `help` lists it. `hosting.cli` runs `serve` without loading Django."""

from argparse import ArgumentParser

from django.core.management.base import BaseCommand

from hosting.serving import options


class Command(BaseCommand):
    help = options.DESCRIPTION

    def add_arguments(self, parser: ArgumentParser) -> None:
        options.add_to(parser)
