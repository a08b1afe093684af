"""`serve` and more workers, as real processes.

All run on this machine, so a test that needs another changes where a worker's row says that it is.
"""

import httpx
import psutil
import pytest

from tests.support.api import HOLD
from tests.support.databases import on_the_server
from tests.support.waiting import is_gone, wait_for

SHORT_LEASE = {"ORCH_LEASE_SECONDS": "6"}


class Extra:
    """An extra worker, with a turn at HOLD."""

    def __init__(self, instance, project, agent="demo", **env):
        self.instance, self.supervisor = instance, instance.start_worker(**env)
        [self.process] = self.supervisor.children()
        # The other worker is the busier one, so this gets the next turn.
        self.task = project.start(HOLD, agent=agent).wrote("started")
        self.agents = self.process.children(recursive=True)
        assert self.agents

    def move_to_another_machine(self):
        self.instance.query("UPDATE core_worker SET host = 'far', boot = 'b' WHERE is_extra")

    def kill(self):
        """Its agents are left as the orphans that a crash makes."""
        self.supervisor.suspend()
        self.process.kill()
        self.supervisor.kill()

    @property
    def agents_are_gone(self):
        return all(map(is_gone, self.agents))


@pytest.fixture
def project(instance, repo):
    return instance.start().add_project(repo)


@pytest.fixture
def held(project):
    """A task whose turn the worker of `serve` runs."""
    return project.start(HOLD).wrote("started")


def test_a_killed_workers_turn_resumes_on_the_other_once_its_agent_is_dead(instance, project, held):
    extra = Extra(instance, project, "claude")
    extra.task.send("@say queued")
    extra.kill()
    wait_for(lambda: extra.task.outcomes[0])
    assert extra.agents_are_gone
    assert extra.task.settled().outcomes == ["interrupted", "ok", "ok"]
    assert held.release().settled().outcomes == ["ok"]


def test_a_worker_that_starts_or_stops_disturbs_no_others_turn(instance, project, held):
    extra = Extra(instance, project)
    instance.stop()
    instance.start()
    assert held.settled().outcomes == ["interrupted", "ok"]
    assert extra.task.release().settled().outcomes == ["ok"]
    extra.supervisor.terminate()
    wait_for(lambda: is_gone(extra.supervisor))
    assert instance.query("SELECT is_extra FROM core_worker") == [(False,)]


def test_a_lost_machines_turn_waits_for_a_persons_word(instance, project, held):
    project.loosen(sandbox=False)  # or the demo agent's commands would end with their worker
    extra = Extra(instance, project, **SHORT_LEASE)
    task, url = extra.task, f"/tasks/{extra.task.id}/worker-is-dead"
    assert instance.as_a_browser()(url, "").status_code == 409
    extra.move_to_another_machine()
    extra.kill()
    wait_for(lambda: task["attention"] == ["worker_lost"])
    assert project.run().outcomes == ["ok"]
    assert (task.outcomes, extra.agents_are_gone) == ([None], False)
    assert "The worker on far is lost" in instance.run("doctor").stdout
    for page in ("/work", f"/tasks/{task.id}"):
        assert url in instance.logged_in().get(page).text
    assert instance.request("POST", url).status_code == 401
    assert instance.as_a_browser()(url, "").status_code < 300
    assert task.settled().outcomes == ["interrupted", "ok"]


def test_a_turn_from_before_a_reboot_resumes_by_itself(instance, project, held):
    extra = Extra(instance, project, **SHORT_LEASE)
    instance.query("UPDATE core_worker SET boot = 'an earlier one' WHERE is_extra")
    extra.kill()
    [(machine,)] = instance.query("SELECT machine FROM core_worker WHERE NOT is_extra")
    if machine:
        assert extra.task.settled().outcomes == ["interrupted", "ok"]
    else:  # as in a container, which cannot tell itself from another of its name
        wait_for(lambda: extra.task["attention"] == ["worker_lost"])


def test_a_worker_that_cannot_renew_its_lease_ends_its_own_agents(instance, project, held):
    instance.query(f"CREATE ROLE {(role := instance.database.name)} LOGIN SUPERUSER")
    url = instance.env["DATABASE_URL"].replace("test@", f"{role}@")
    extra = Extra(instance, project, DATABASE_URL=url, **SHORT_LEASE)
    extra.move_to_another_machine()
    extra.supervisor.suspend()  # so that only the worker itself can end them
    try:
        on_the_server(f"ALTER ROLE {role} NOLOGIN")
        cut_off(f"usename = '{role}'")
        wait_for(lambda: extra.agents_are_gone and is_gone(extra.process))
    finally:
        extra.supervisor.kill()
    assert held.release().settled().outcomes == ["ok"]


def test_a_frozen_worker_keeps_its_turn_until_it_wakes_and_ends_it(instance, project, held):
    extra = Extra(instance, project, **SHORT_LEASE)
    extra.process.suspend()
    try:
        wait_for(lambda: extra.task["attention"] == ["worker_lost"])
        assert (extra.task.outcomes, extra.agents_are_gone) == ([None], False)
    finally:
        extra.process.resume()
    assert extra.task.settled().outcomes == ["interrupted", "ok"]
    assert extra.agents_are_gone


def test_the_cap_on_turns_holds_across_workers(instance, repo, gate):
    instance.env["ORCH_MAX_TURNS"] = "2"
    project = instance.start().add_project(repo)
    instance.start_worker()
    tasks = [project.start(f"@run {gate.command}") for _ in range(6)]
    wait_for(lambda: gate.starts >= 2)
    running = instance.query("SELECT worker_id FROM tasks_turn WHERE state = 'running'")
    assert len(running) == len(set(running)) == 2
    gate.open()
    assert ([task.settled().outcomes for task in tasks], gate.starts) == ([["ok"]] * 6, 6)


def test_everything_outlasts_the_loss_of_its_connections(instance, project, held):
    family = psutil.Process(instance.process.pid).children()
    with instance.stream("/api/events"):
        cut_off(f"datname = '{instance.database.name}'")
    wait_for(lambda: httpx.get(f"{instance.url}/health").status_code == 200)
    assert project.run("@say Still here").texts("assistant") == ["Still here"]
    assert held.release().settled().outcomes in (["ok"], ["interrupted", "ok"])
    assert not any(map(is_gone, family))


def test_an_upgrade_waits_until_the_extra_workers_are_stopped(instance, project):
    worker = instance.start_worker()
    instance.stop()
    assert instance.run("migrate", "sessions", "zero").returncode == 0
    assert "First stop the workers on" in instance.run("serve", "--port", "0").stderr
    worker.terminate()
    wait_for(lambda: is_gone(worker))
    assert "Upgrade that first" in instance.run("worker").stderr
    assert instance.start().call("GET", project.path)["id"] == project.id


def cut_off(connections):
    on_the_server(f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE {connections}")
