from datetime import timedelta

from django.utils import timezone

from agents.models import OneShot
from automations.models import NightShift
from tests.support.api import HOLD
from tests.support.waiting import wait_for


def begin(api, tasks, **options):
    ends_at = (timezone.now() + timedelta(hours=8)).isoformat()
    body = {"taskIds": [task.id for task in tasks], "atOnce": 1, "endsAt": ends_at, **options}
    api.call("POST", "/api/night-shift", body)


def morning(api):
    wait_for(lambda: api.call("GET", "/api/night-shift")["endedAt"], "the shift's end", timeout=90)
    return api.call("GET", "/api/night-shift")


def test_a_question_or_a_failure_parks_its_task_and_nothing_starts_after_the_end(
    project, api, repo
):
    before, scripts = repo.tip(), ("@ask Which?", "@fail 500", HOLD, "@say Late")
    asking, failed, working, late = tasks = [project.create(each) for each in scripts]
    begin(api, tasks)
    working.wrote("started")
    assert late.outcomes == []
    assert "In line for the night shift" in api.as_the_person("GET", "/work").text
    NightShift.objects.update(ends_at=timezone.now())
    working.release()
    summary = morning(api)
    assert [summary[name] for name in ("ready", "needsYou", "notReached")] == [
        [working.id],
        [asking.id, failed.id],
        [late.id],
    ]
    assert repo.tip() == before
    api.call("DELETE", "/api/night-shift")
    asking.post("stop").settled()


def test_a_usage_limit_hands_over_to_the_other_agent(project, api, model):
    limited, following = (
        project.create("@fail 429 usage", agent="codex"),
        project.create(agent="codex"),
    )
    begin(api, [limited, following], otherAgent="demo")
    morning(api)
    assert [(task["agent"], task.outcomes) for task in (limited, following)] == [
        ("demo", ["failed", "ok"]),
        ("demo", ["ok"]),
    ]


def test_its_budget_pauses_it_until_more_is_allowed(project, api, model):
    first, second = (project.create("@run true\n@run true", agent="codex") for _ in range(2))
    begin(api, [first, second], budgetUsd="0.000001")
    first.needing("budget")
    assert second.outcomes == []
    first.post("allow-more", amountUsd=5)
    assert morning(api)["done"] == [first.id, second.id]


def test_a_spent_budget_asks_and_outlasts_the_shift(project, api):
    first, second = project.create(), project.create()
    OneShot.objects.create(purpose="summary", agent="demo", task_number=first.id, cost=2)
    begin(api, [first, second], budgetUsd=1)
    first.needing("budget")
    api.call("POST", "/api/night-shift/end")
    assert first.post("retry").settled().outcomes == ["stopped"] * 2
    api.call("DELETE", "/api/night-shift")
    assert (first.post("allow-more", amountUsd=1).settled()["budgetUsd"], second.outcomes) == (
        3,
        [],
    )


def test_attempts_come_along_and_a_planned_start_does_not(project, api):
    planned = project.create(startAt="2100-01-01T00:00Z")
    body = {"taskIds": [planned.id], "atOnce": 1, "endsAt": "2100-01-01T00:00Z"}
    api.refusal("POST", "/api/night-shift", body)
    first = project.create(attempts=[{"agent": "demo"}] * 2)
    begin(api, [first])
    summary = morning(api)
    assert sorted(summary["ready"] + summary["done"]) == first["attemptIds"]
