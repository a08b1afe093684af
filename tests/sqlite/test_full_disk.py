"""A limit on the size of files stands in for a full disk: any user can set one, on any system."""

import resource
import shutil
from contextlib import contextmanager

import pytest
from django.db import OperationalError

from orchestrator.core import disk
from tasks.turns import settling
from tests.support.api import HOLD
from tests.support.waiting import is_gone, wait_for, working_in


@contextmanager
def no_room():
    """For all of this process's threads: the worker's, and the one that answers requests."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.fixture
def failed_settlings(monkeypatch):
    failures, settle = [], settling.settle

    def watched(*arguments):
        try:
            settle(*arguments)
        except OperationalError as error:
            failures.append(error)
            raise

    monkeypatch.setattr(settling, "settle", watched)
    return failures


def test_a_turn_that_meets_a_full_disk_says_so_and_can_be_retried(project, home):
    task, reserve = project.start("@stream 100000 10"), home.locks / "reserve"
    wait_for(lambda: task.texts("assistant"))
    stored = task.texts("assistant")[0]
    assert reserve.stat().st_size == disk.RESERVE_BYTES
    with no_room():
        wait_for(lambda: reserve.stat().st_size < disk.RESERVE_BYTES, "the reserve to be used")
    assert task.settled().outcomes == ["failed"]
    assert task.texts("error")[0].startswith("The disk is full.")
    assert not any("restart" in text for text in task.texts("notice"))
    assert len(task.texts("assistant")[0]) > len(stored)
    assert task.send("@say Again").settled().outcomes == ["failed", "ok"]
    assert reserve.stat().st_size == disk.RESERVE_BYTES


def test_stop_ends_the_agent_while_nothing_can_be_written(project, home, failed_settlings):
    task = project.start("@run touch started; exec sleep 300").wrote("started")
    wait_for(lambda: task.messages("tool"))
    [command] = working_in(task.worktree.path, "sleep")
    with no_room():
        task.post("stop")
        wait_for(lambda: is_gone(command) and failed_settlings, "the agent to be stopped")
    assert (task.settled().outcomes, task.texts("notice")[-1]) == (["stopped"], "Stopped.")
    wait_for(lambda: not list(home.locks.glob("stop-*")))


def test_a_running_turn_warns_once_that_the_disk_is_full_and_goes_on(project, monkeypatch):
    task, usage = project.start(HOLD).wrote("started"), shutil.disk_usage("/")._replace(free=0)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage)
    wait_for(lambda: task.texts("notice"))
    assert task.release().settled().outcomes == ["ok"]
    assert [text[:16] for text in task.texts("notice")] == ["The disk is full"]
