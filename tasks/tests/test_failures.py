from datetime import timedelta
from itertools import pairwise

import pytest
from django.utils import timezone

from tasks.models import Task, Turn
from tasks.turns import failures, recorder, settling
from tests.support import REAL_CLIS
from tests.support.api import HOLD
from tests.support.waiting import wait_for


def resume_times():
    return list(Task.objects.order_by("resume_at").values_list("resume_at", flat=True))


@pytest.mark.parametrize("agent", REAL_CLIS)
def test_a_usage_limit_fails_the_turn_keeps_the_queue_and_resumes_at_the_reset(
    model, project, agent, monkeypatch
):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.setenv("CLAUDE_CODE_OAUTH_TOKEN", "dummy")
    task = project.start(f"{HOLD}\n@fail 429 usage", agent=agent).wrote("started")
    for number in range(3):
        task.send(f"@say {number}")
    task.release().settled()
    assert (task.outcomes, task["queued"]) == (["failed"], 3)
    assert "has reached a usage limit. It resets at" in task.texts("error")[0]
    assert abs(resume_times()[0] - timezone.now() - timedelta(hours=1)) < timedelta(minutes=2)

    Task.objects.update(resume_at=timezone.now())
    wait_for(lambda: task.outcomes == ["failed", "ok", "ok", "ok", "ok"])
    assert task.texts("assistant")[-3:] == ["0", "1", "2"]


def test_tasks_that_hit_one_limit_resume_one_by_one(project):
    for task in [project.start("@fail 429 usage") for _ in range(5)]:
        task.settled()
    assert all(later - earlier >= failures.STAGGER for earlier, later in pairwise(resume_times()))


def test_stop_or_closing_calls_a_planned_resumption_off(project):
    assert project.run("@fail 429 usage").post("stop")["resumeAt"] is None
    assert project.run("@fail 429 usage").edit(status="cancelled")["resumeAt"] is None


def test_an_unreachable_model_is_tried_ever_more_slowly_and_then_left(api, repo):
    task, pauses = api.add_project(repo).start(), []
    for _ in range(failures.MOST_RETRIES + 1):
        settling.settle(Turn.objects.last(), "failed", failures.Failure("unreachable", "No route"))
        [at] = resume_times()
        pauses.append(at and round((at - timezone.now()).total_seconds() / 30))
        task.post("retry")
    assert pauses == [1, 2, 4, 8, 16, 32, 64, 120, 120, 120, 120, 120, None]


def test_ten_failed_logins_are_one_notice_and_one_reconnect_resumes_them_in_stages(
    project, api, browser_client, monkeypatch
):
    monkeypatch.setattr(failures, "STAGGER", timedelta(seconds=0.2))
    tasks = [project.start(f"{HOLD}\n@fail 401") for _ in range(10)]
    for task in tasks:
        task.wrote("started").send("@say queued")
    for task in tasks:
        task.release()
    assert {(*task.settled().outcomes, task["queued"], task["resumeAt"]) for task in tasks} == {
        ("failed", 1, None)
    }
    page = browser_client.get(f"/projects/{project.id}").text
    assert (page.count(">Reconnect<"), "10 tasks wait" in page) == (1, True)

    began = timezone.now()
    api.call("POST", "/api/agents/demo/verify")
    wait_for(lambda: all(task.outcomes == ["failed", "ok", "ok"] for task in tasks))
    resumed = [task.turns.all()[1].created_at for task in Task.objects.order_by("pk")]
    assert resumed == sorted(resumed)
    assert resumed[-1] - began >= 9 * failures.STAGGER
    assert "Reconnect" not in browser_client.get(f"/projects/{project.id}").text


def test_an_agent_that_does_not_exist_is_not_found(api):
    assert api.refusal("POST", "/api/agents/nobody/verify", status=404)["code"] == "not_found"


def test_reconnect_resumes_nothing_while_the_login_still_fails(model, project, api):
    model.outage = "401"
    task = project.run(agent="claude")
    assert api.refusal("POST", "/api/agents/claude/verify")["code"] == "verification_failed"
    assert (task["resumeAt"], task.outcomes) == (None, ["failed"])


def test_a_full_context_is_cleared_and_continued_in_one_step(project, browser_client):
    task = project.run("@fail 400 context")
    assert "Clear and continue" in browser_client.get(f"/tasks/{task.id}").text
    browser_client.post(f"/tasks/{task.id}/clear-and-retry")
    assert (task.settled().outcomes, task["generation"]) == (["failed", "ok"], 2)


def test_a_message_goes_behind_those_that_wait_for_a_reset(project):
    task = (
        project.start(f"{HOLD}\n@fail 429 usage")
        .wrote("started")
        .send("@say one")
        .release()
        .settled()
    )
    assert task.send("@say two")["queued"] == 2
    assert task.post("retry").settled().texts("assistant")[-2:] == ["one", "two"]


def test_the_agent_that_takes_over_is_not_blamed_for_the_first_ones_login(project):
    task = project.run("@fail 401")
    assert Task.objects.awaiting_login().count() == 1
    task.edit(agent="codex")
    assert Task.objects.awaiting_login().count() == 0


def test_an_overloaded_model_server_is_named_and_tried_again(project):
    task = project.run("@fail 529")
    assert "model server is overloaded" in task.texts("error")[0]
    assert timedelta(seconds=20) < resume_times()[0] - timezone.now() <= timedelta(seconds=30)


def test_a_long_silence_shows_as_one(project, browser_client, monkeypatch):
    monkeypatch.setattr(recorder, "SILENCE_SECONDS", 0.2)
    task = project.start("@sleep 300")
    wait_for(lambda: "No word from the model" in browser_client.get(f"/tasks/{task.id}").text)


def test_a_plans_use_shows_where_an_agent_is_chosen_and_in_insights(project, model, browser_client):
    model.plan_use = (42, 10)
    project.run("Hello", agent="codex")
    for page in (f"/projects/{project.id}/new", "/insights"):
        assert "42% used, resets" in browser_client.get(page).text
