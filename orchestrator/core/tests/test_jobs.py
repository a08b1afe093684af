"""The job base, through real Huey queues and threads. Its rows here are clones."""

import threading

import pytest

from orchestrator.core import db
from orchestrator.core.errors import Refusal
from orchestrator.core.jobs import dispatcher, queues
from orchestrator.core.jobs.base import Chore, Job, StatefulJob
from orchestrator.core.jobs.dispatcher import Dispatcher
from projects.models import Clone
from tests.support.waiting import wait_for


class Work(StatefulJob):
    model = Clone

    def __init__(self, act=lambda run: None):
        self.act, self.started = act, []

    def work(self, row, run):
        self.started.append(row.pk)
        self.act(run)
        if not run.is_shutting_down:
            self.update(row.pk, state="done")

    def announce(self, row):
        pass


def add(state="waiting"):
    with db.write():
        return Clone.objects.create(url="u", destination="d", state=state).pk


def ended(pk):
    return wait_for(Clone.objects.filter(pk=pk, state__in=("done", "failed")).first)


@pytest.fixture
def taken_from_huey(monkeypatch):
    """The job and the id of each task that a consumer executes."""
    from huey import Huey

    taken, execute = [], Huey.execute

    def noted(self, task, *arguments):
        taken.append(task.args)
        return execute(self, task, *arguments)

    monkeypatch.setattr(Huey, "execute", noted)
    return taken


def test_huey_dispatches_turns_recaps_and_context_drafts(taken_from_huey, project, api):
    project.run("@write a.txt a")
    for kind in ("recap", "refresh-context"):
        api.call("POST", path := f"{project.path}/{kind}")
        wait_for(lambda path=path: api.call("GET", path)["state"] in ("done", "failed"))
    assert len({pk for name, pk in taken_from_huey if name == "RunTurn"}) == 1
    assert len({pk for name, pk in taken_from_huey if name == "WriteWriteup"}) == 2


def test_a_commit_wakes_the_dispatcher_and_the_consumer(home, monkeypatch):
    monkeypatch.setattr(dispatcher, "SWEEP_SECONDS", 600)
    monkeypatch.setattr(dispatcher, "REQUEUE_SECONDS", 600)
    monkeypatch.setattr(queues, "_POLL_SECONDS", 600)
    with Dispatcher([Work()]):
        assert [ended(add()).state for _ in range(3)] == ["done"] * 3


def test_an_id_that_huey_drops_is_queued_again_and_runs_once(home, monkeypatch):
    put, dropped = queues.Queue.put, []

    def drop_the_first_and_repeat_the_next(self, *arguments):
        for _ in range(2 * bool(dropped)):
            put(self, *arguments)
        dropped.append(arguments)

    monkeypatch.setattr(queues.Queue, "put", drop_the_first_and_repeat_the_next)
    with Dispatcher([job := Work()]):
        assert ended(pk := add()).state == "done"
    assert (len(dropped) > 1, job.started) == (True, [pk])


def test_the_cap_holds_and_rows_start_in_order(home):
    gate = threading.Semaphore(0)
    job = type("Capped", (Work,), {"cap": 2})(lambda run: gate.acquire())
    ids = [add() for _ in range(4)]
    with Dispatcher([job]):
        wait_for(lambda: len(job.started) == 2)
        assert list(Clone.objects.filter(state="waiting").values_list("pk", flat=True)) == ids[2:]
        gate.release()
        wait_for(lambda: len(job.started) == 3)
        assert job.started[2] == ids[2]
        gate.release(3)
        assert [ended(pk).state for pk in ids] == ["done"] * 4


@pytest.mark.parametrize(
    ("error", "recorded"),
    [(Refusal("no", "It cannot."), "It cannot."), (KeyError("x"), "Orchestrator hit a fault: 'x'")],
)
def test_a_run_that_raises_leaves_its_row_failed_with_the_cause(home, error, recorded):
    def fail(run):
        raise error

    with Dispatcher([Work(fail)]):
        assert ((row := ended(add())).state, row.error) == ("failed", recorded)


def test_a_row_that_is_deleted_has_its_run_stopped(home):
    stopped = threading.Event()
    job = Work(lambda run: run.stopping.wait(30) and stopped.set())
    with Dispatcher([job]):
        add()
        wait_for(lambda: job.started)
        with db.write():
            Clone.objects.all().delete()
        wait_for(stopped.is_set)


@pytest.mark.parametrize(
    ("is_repeatable", "state", "runs"), [(False, "failed", 0), (True, "done", 1)]
)
def test_a_row_that_a_shutdown_cut_short_is_recovered(home, is_repeatable, state, runs):
    with Dispatcher([first := Work(lambda run: run.stopping.wait(30))]):
        pk = add()
        wait_for(lambda: first.started)
    assert Clone.objects.get().state == "running"
    second = Work()
    second.is_repeatable = is_repeatable
    with Dispatcher([second]):
        assert (ended(pk).state, len(second.started)) == (state, runs)


def test_a_passing_refusal_is_tried_again_and_not_recorded(home):
    class Busy(Job):
        transient_refusals, retry_seconds = ("busy",), 0.01
        tries, failures = [], []

        def due(self):
            return [1] if len(self.tries) < 3 else []

        def run(self, row_id, run):
            self.tries.append(row_id)
            raise Refusal("busy" if len(self.tries) < 3 else "broken", "No.")

        def record_failure(self, row_id, refusal):
            self.failures.append(refusal.code)

    with Dispatcher([Busy()]):
        assert wait_for(lambda: Busy.failures) == ["broken"]


@pytest.mark.parametrize("when", [{"minute": "*"}, {"at_start": True}, {}])
def test_a_chore_runs_on_its_schedule_at_the_start_or_when_asked(home, when):
    done = threading.Event()

    def tidy():
        done.set()

    with Dispatcher([chore := Chore(tidy, **when)]):
        if not when:
            queues.request(chore)
        wait_for(done.is_set)
