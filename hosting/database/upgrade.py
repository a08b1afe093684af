"""Migrates the database to this version, after saving a copy of it."""

import subprocess
from collections.abc import Iterable
from contextlib import AbstractContextManager

from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from hosting.database import copies, pairing
from orchestrator.core import locks, processes
from orchestrator.core.errors import Refusal
from orchestrator.core.home import UPGRADE_LOCK
from orchestrator.core.models import Worker
from orchestrator.core.text import listing


def migrate_if_needed() -> None:
    with _upgrade_lock():
        pairing.require_own_database()
        if not is_behind():
            return
        if Worker._meta.db_table in connection.introspection.table_names():
            _require_no_extra_workers()
    try:
        # Migrate in a short-lived process, because it takes more memory than the worker ever needs.
        processes.run_own_command(settings.HOME, "upgrade_database")
    except subprocess.CalledProcessError as error:
        message = "The database could not be upgraded. The cause is above."
        raise Refusal("not_upgraded", message) from error


def back_up_and_migrate() -> None:
    with _upgrade_lock():
        if is_behind():
            if set(connection.introspection.table_names()) - {pairing.TABLE}:
                _back_up()
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)


def _upgrade_lock() -> AbstractContextManager[None]:
    return locks.hold(
        UPGRADE_LOCK, wait=600, busy="Another process is still upgrading the database."
    )


def is_behind() -> bool:
    executor = MigrationExecutor(connection)
    require_known(executor.loader.applied_migrations, "This data folder")
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


def require_known(applied: Iterable[tuple[str, str]], what: str) -> None:
    if set(applied) - MigrationLoader(None).disk_migrations.keys():
        message = f"{what} was written by a newer Orchestrator. Upgrade this one to open it."
        raise Refusal("newer_database", message)


def _require_no_extra_workers() -> None:
    if hosts := list(Worker.objects.live().filter(is_extra=True).values_list("host", flat=True)):
        message = f"The database needs an upgrade. First stop the workers on {listing(hosts)}."
        raise Refusal("workers_running", message)


def _back_up() -> None:
    settings.HOME.backups.mkdir(exist_ok=True)
    copies.save(settings.HOME.backups / f"before-upgrade-{timezone.now():%Y%m%d-%H%M%S-%f}.sqlite3")
