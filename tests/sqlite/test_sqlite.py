"""What holds only of SQLite."""

import threading

import pytest
from django.db import connection, transaction

from dashboard import search, search_index
from hosting import doctor
from orchestrator.core import db
from orchestrator.core.models import PasswordAttempt
from tests.support.waiting import wait_for

pytestmark = pytest.mark.usefixtures("home")


def test_only_a_durable_write_waits_for_the_disk():
    def level():
        return connection.cursor().execute("PRAGMA synchronous").fetchone()[0]

    with db.write(durable=True):
        assert level() == 2
    with db.write():
        assert level() == 1


def test_an_action_inside_the_admins_transaction_does_not_wait_for_a_writer_behind_it():
    def write():
        with db.write():
            PasswordAttempt.objects.create()
        connection.close()

    behind = threading.Thread(target=write)
    with transaction.atomic():
        behind.start()
        wait_for(db._writer.locked)
        with db.write():
            PasswordAttempt.objects.create()
    behind.join()
    assert PasswordAttempt.objects.count() == 2


def test_a_full_disk_fails_the_action_clearly_and_damages_nothing(api, repo):
    project, body = api.add_project(repo), {"title": "Large", "description": "word " * 9000}
    with connection.cursor() as cursor:
        cursor.execute("VACUUM")
        cursor.execute("PRAGMA max_page_count=1")
        try:
            refusal = api.refusal("POST", f"{project.path}/tasks", body, 507)
        finally:
            cursor.execute("PRAGMA max_page_count=1000000000")
    assert (refusal["code"], project.tasks(), doctor.troubles("Database")) == ("disk_full", [], [])
    assert project.create(**body)["title"] == "Large"


def test_the_index_is_rebuilt_after_a_migration_drops_its_triggers(api, repo):
    with connection.cursor() as cursor:
        for name in ("insert", "update", "delete"):
            cursor.execute(f"DROP TRIGGER tasks_task_text_{name}")
    api.add_project(repo).create(title="Meanwhile")
    search_index.install()
    assert [task.title for task in search.tasks("meanwhile", 5)] == ["Meanwhile"]
