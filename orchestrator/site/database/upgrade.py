"""Brings the database up to this build."""

import subprocess
from collections.abc import Iterable

from django.conf import settings
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from orchestrator.core import environment, locks, processes
from orchestrator.core.errors import Refusal
from orchestrator.core.models import Worker
from orchestrator.core.text import listing
from orchestrator.site.database import copies, pairing


def migrate_if_needed() -> None:
    with locks.hold("migrate", wait=600, busy="Another process is still upgrading the database."):
        pairing.require_own_database()
        if not is_behind():
            return
        if tables := set(connection.introspection.table_names()) - {pairing.TABLE}:
            if Worker._meta.db_table in tables:
                _require_no_extra_workers()
            _back_up()
        _migrate()


def _migrate() -> None:
    """In a short-lived process, since it takes more memory than the worker ever needs."""
    done = subprocess.run(
        processes.own_command("migrate", "--verbosity=0", "--no-input", "--skip-checks"),
        env=environment.for_own_command() | {"ORCH_HOME": str(settings.HOME.path)},
        stdin=subprocess.DEVNULL,
    )
    if done.returncode:
        raise Refusal("not_upgraded", "The database could not be upgraded. The cause is above.")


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
