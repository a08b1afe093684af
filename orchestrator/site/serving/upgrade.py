"""Brings the database up to this build."""

import sqlite3
from contextlib import closing

from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone

from orchestrator.core import locks


def migrate_if_needed() -> None:
    with locks.hold("migrate", wait=600, busy="Another process is still upgrading the database."):
        _migrate()


def _migrate() -> None:
    executor = MigrationExecutor(connection)
    if not executor.migration_plan(executor.loader.graph.leaf_nodes()):
        return
    if executor.loader.applied_migrations:
        _back_up()
    call_command("migrate", verbosity=0, interactive=False, skip_checks=True)


def _back_up() -> None:
    settings.HOME.backups.mkdir(exist_ok=True)
    file = settings.HOME.backups / f"before-upgrade-{timezone.now():%Y%m%d-%H%M%S}.sqlite3"
    with closing(sqlite3.connect(file)) as copy:
        connection.connection.backup(copy)
