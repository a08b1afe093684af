import logging
import shutil

import pytest
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from hosting import doctor
from hosting.database import upgrade
from orchestrator.core.errors import Refusal


def test_a_database_from_a_newer_build_is_refused(home):
    recorder = MigrationRecorder(connection)
    recorder.record_applied("tasks", "9999_later")
    try:
        with pytest.raises(Refusal, match="written by a newer Orchestrator"):
            upgrade.migrate_if_needed()
    finally:
        recorder.record_unapplied("tasks", "9999_later")


def test_the_doctor_finds_where_rows_and_git_disagree(project, repo):
    lost, drifted = project.run(), project.run()
    assert [doctor.troubles(name) for name in ("Git", "Database", "Repositories")] == [[]] * 3
    shutil.rmtree(lost.worktree.path)
    drifted.worktree.git("switch", "-c", "elsewhere")
    found = "\n".join(doctor.troubles("Repositories"))
    assert f"Task {lost.id}, “A task”: its worktree is missing" in found
    assert f"Task {drifted.id}, “A task”: its worktree is on" in found
    shutil.rmtree(repo.path)
    assert str(repo.path) in doctor.troubles("Repositories")[0]


def test_the_doctor_finds_a_disk_that_is_nearly_full(home, monkeypatch):
    monkeypatch.setattr(doctor, "_LEAST_FREE_BYTES", 1)
    assert doctor.troubles("Disk") == []
    monkeypatch.setattr(doctor, "_LEAST_FREE_BYTES", shutil.disk_usage(home.path).total + 1)
    assert f"MB are free at {home.path}" in doctor.troubles("Disk")[0]


def test_logs_hold_no_secrets():
    text = f"orch_{'a' * 43} sk-ant-{'b' * 30} https://me:hunter2@host/app.git task-list"
    logged = logging.root.handlers[0].format(logging.makeLogRecord({"msg": text}))
    assert logged.endswith("[secret] [secret] https://[secret]@host/app.git task-list")
