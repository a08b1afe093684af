from datetime import datetime, timedelta
from types import SimpleNamespace

import pytest

from automations import cron, schedules
from automations.schedules import RunSchedule
from tests.support.jobs import run_jobs
from tests.support.waiting import wait_for

at = datetime.fromisoformat


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=at("2030-01-01T00:30Z"))
    monkeypatch.setattr(schedules, "now", lambda: clock.now)
    return clock


class Hourly:
    def __init__(self, project, clock, description):
        body = {"title": "Hourly", "description": description, "cron": "@hourly", "timeZone": "utc"}
        self.api, self.clock = project.api, clock
        self.path = (
            f"/api/schedules/{self.api.call('POST', f'{project.path}/schedules', body)['id']}"
        )

    def __getitem__(self, key):
        return self.api.call("GET", self.path)[key]

    def after(self, hours):
        """The run that follows once this long has passed, when it has ended."""
        count = len(self["runs"])
        self.clock.now += timedelta(hours=hours)
        wait_for(lambda: self["runs"][count:] and self["runs"][0]["outcome"] != "under_way")
        return self["runs"][0]


def test_a_run_that_changes_nothing_closes_itself_and_downtime_gives_one(clock, project, api):
    schedule = Hourly(project, clock, "@say All is well")
    assert schedule["nextRuns"] == [f"2030-01-01T0{hour}:00:00Z" for hour in (1, 2, 3)]
    run = schedule.after(hours=5)
    assert (run["outcome"], run["reply"], run["missed"]) == ("unchanged", "All is well", 4)
    assert (run["dueAt"], schedule["nextRuns"][0]) == (
        "2030-01-01T05:00:00Z",
        "2030-01-01T06:00:00Z",
    )
    run_jobs(RunSchedule)  # as a restarted worker would
    [task] = project.tasks()
    assert (task["status"], task["worktree"]) == ("done", None)
    assert api.call("GET", "/api/attention")["items"] == []


def test_an_ignored_report_is_kept(clock, project, repo):
    repo.commit({".gitignore": "report\n"})
    assert Hourly(project, clock, "@write report x").after(1)["outcome"] == "unchanged"
    assert project.tasks()[0].worktree.read("report") == "x\n"


def test_a_run_is_skipped_while_the_last_is_open(clock, project):
    schedule = Hourly(project, clock, "@write a.txt x")
    assert [schedule.after(1)["outcome"] for _ in range(2)] == ["left_open", "skipped"]
    [first] = project.tasks()
    first.needing("ready").edit(status="cancelled")
    assert schedule.after(1)["taskId"] != first.id


def test_three_failures_pause_it_as_one_item(clock, project, api):
    schedule = Hourly(project, clock, "@fail 500")
    assert [schedule.after(1)["outcome"] for _ in range(3)] == ["failed"] * 3
    items = api.call("GET", "/api/attention")["items"]
    assert (schedule["paused"], [each["kind"] for each in items]) == (True, ["schedule_paused"])
    assert "Resume it" in api.as_the_person("GET", "/work").text
    assert api.call("POST", f"{schedule.path}/resume")["nextRuns"][0] == "2030-01-01T04:00:00Z"


def test_it_is_run_by_hand_changed_and_left_alone_in_the_trash(clock, project, api):
    schedule = Hourly(project, clock, "@write a.txt x")
    assert api.call("POST", f"{schedule.path}/run")["status"] == "in_progress"
    changed = api.call("PATCH", schedule.path, {"cron": "0 9 * * *", "timeZone": "Asia/Tokyo"})
    assert changed["nextRuns"][0] == "2030-01-02T00:00:00Z"
    project.tasks()[0].settled()
    api.call("DELETE", project.path)
    clock.now += timedelta(days=2)
    assert list(RunSchedule().due()) == []


def test_daylight_saving_skips_and_repeats_no_run():
    def times(start):
        return [
            f"{each:%d %H:%M}" for each in cron.next_times("30 2 * * *", "Europe/Paris", at(start))
        ]

    assert times("2030-03-30T00:00Z") == ["30 01:30", "31 01:00", "01 00:30"]
    assert times("2030-10-26T00:00Z") == ["26 00:30", "27 00:30", "28 01:30"]
    assert times("2030-10-27T01:10Z")[0] == "28 01:30"


def test_bad_input_is_named(project, api):
    good = {"title": "A", "cron": "0 2 * * *", "timeZone": "UTC"}
    bad = [("cron", each) for each in ("61 * * * *", "* * * * * *", "0 0 31 2 *", "nightly")]
    for key, value in [*bad, ("timeZone", "../Mars"), ("budgetUsd", "NaN"), ("budgetUsd", -1)]:
        refusal = api.refusal("POST", f"{project.path}/schedules", good | {key: value}, 400)
        assert refusal["message"].startswith(key)
