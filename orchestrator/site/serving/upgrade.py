"""Brings the database up to this build."""

from collections.abc import Iterable

from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from orchestrator.core import db, locks
from orchestrator.core.errors import Refusal


def migrate_if_needed() -> None:
    with locks.hold("migrate", wait=600, busy="Another process is still upgrading the database."):
        _migrate()


def require_known(applied: Iterable[tuple[str, str]], what: str) -> None:
    if set(applied) - MigrationLoader(None).disk_migrations.keys():
        message = f"{what} was written by a newer Orchestrator. Upgrade this one to open it."
        raise Refusal("newer_database", message)


def _migrate() -> None:
    executor = MigrationExecutor(connection)
    require_known(executor.loader.applied_migrations, "This data folder")
    if not executor.migration_plan(executor.loader.graph.leaf_nodes()):
        return
    if executor.loader.applied_migrations:
        _back_up()
    call_command("migrate", verbosity=0, interactive=False, skip_checks=True)


def _back_up() -> None:
    settings.HOME.backups.mkdir(exist_ok=True)
    file = settings.HOME.backups / f"before-upgrade-{timezone.now():%Y%m%d-%H%M%S}.sqlite3"
    db.copy_to(file)
