"""Runs background jobs in the test's own thread, with no queue and no waiting."""

from hosting import jobs
from tasks import reclaiming, trash
from tasks.turns.jobs import RunTurn

_MOST_ROUNDS = 50


def run_jobs(*kinds):
    """Runs each row that is due for these kinds of job, once."""
    for kind in kinds:
        kind().run_inline()


def run_all_jobs():
    """Runs every kind until nothing is due. Not for a test that starts a server or holds a turn."""
    every_kind = [RunTurn(), *jobs.for_rows()]
    for _ in range(_MOST_ROUNDS):
        if not sum(job.run_inline() for job in every_kind):
            return
    raise AssertionError("Some job stays due however often it runs.")


def sweep_storage():
    """As the worker does at its start, and each hour."""
    trash.sweep()
    reclaiming.sweep()
