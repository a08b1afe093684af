import pytest
from django.conf import settings
from django.db import IntegrityError

from orchestrator.core.processes import Owner
from tasks.models import Task, ToolCall, Turn
from tests.support.api import HOLD
from tests.support.waiting import wait_for


def test_a_turn_stores_its_text_and_tool_calls_in_order(project):
    task = project.run("@say Looking\n@run echo hi\n@say All **done**", title="Greet")
    assert [(each["role"], each["text"]) for each in task.messages()] == [
        ("user", "Greet\n\n@say Looking\n@run echo hi\n@say All **done**"),
        ("assistant", "Looking"),
        ("tool", "Run echo hi"),
        ("assistant", "All **done**"),
    ]
    assert ToolCall.objects.get().output == "hi\n"
    assert (task.outcomes, task["status"]) == (["ok"], "in_progress")


def test_text_is_stored_while_it_is_still_being_written(project):
    task = project.start("@say So far so good\n@sleep 300")
    wait_for(lambda: task.texts("assistant") == ["So far so good"])
    assert task["running"]


def test_a_task_is_running_from_the_moment_its_message_is_accepted(api, repo):
    task = api.add_project(repo).create()
    response = api.request("POST", f"{task.path}/messages")
    assert (response.status_code, response.json()["running"]) == (202, True)
    assert task.outcomes == [None]


def test_the_database_allows_one_live_turn_per_task(api, repo):
    task = api.add_project(repo).start()
    with pytest.raises(IntegrityError):
        Turn.objects.create(task_id=task.id)


def test_messages_sent_during_a_turn_run_after_it_in_order(project):
    task = project.start(HOLD).wrote("started").send("@say one").send("@say two")
    assert task["queued"] == 2
    task.worktree.write({"go": ""})
    assert task.settled().texts("assistant") == ["Done.", "one", "two"]
    assert task.outcomes == ["ok"] * 3


def test_a_message_sent_again_with_its_key_runs_once(project):
    task = project.run()
    for _ in range(2):
        task.send("@say once", idempotencyKey="k").settled()
    assert task.texts("assistant") == ["Done.", "once"]
    assert (
        task.refusal("messages", text="other", idempotencyKey="k")["code"] == "idempotency_conflict"
    )


def test_an_empty_message_to_a_started_task_is_refused(project):
    assert project.run().refusal("messages", 400, text=" \n")["code"] == "empty_message"


def test_stop_ends_the_command_and_keeps_the_queue(project):
    task = project.start(HOLD).wrote("started").send("@say later").post("stop").settled()
    assert (task.outcomes, task["queued"]) == (["stopped"], 1)
    assert not Owner(settings.HOME).processes()
    assert task.messages("tool")[0]["tool"]["state"] == "unfinished"
    assert task.post("queue/resume").settled().texts("assistant") == ["later"]


def test_stop_ends_a_hook_that_holds_up_the_worktree(project, repo, tmp_path):
    project.loosen(sandboxWritable=str(tmp_path))
    repo.hook("post-checkout", f"touch {tmp_path}/held; sleep 300")
    task = project.start("@say at last")
    wait_for((tmp_path / "held").exists)
    assert task.post("stop").settled().outcomes == ["stopped"]
    repo.hook("post-checkout", "true")
    assert task.post("retry").settled().texts("assistant") == ["at last"]


def test_a_daemon_does_not_outlive_its_turn(project):
    project.run("@run setsid sleep 300 >/dev/null 2>&1 &")
    assert not Owner(settings.HOME).processes()


def test_a_failed_turn_says_why_keeps_the_queue_and_needs_the_person(project):
    task = project.start(f"{HOLD}\n@fail 500").wrote("started").send("@say later")
    task.worktree.write({"go": ""})
    task.settled()
    assert (task.outcomes, task["queued"], task["attention"]) == (["failed"], 1, ["turn_failure"])
    assert "status 500" in task.texts("error")[0]
    assert task.post("retry").settled().outcomes == ["failed", "ok", "ok"]
    assert task.needing("ready")["attention"] == ["ready", "finished"]


def test_several_tasks_run_at_once_each_in_its_own_worktree(project):
    tasks = [project.start(HOLD) for _ in range(10)]
    assert len({task.wrote("started")["worktree"] for task in tasks}) == 10
    assert all(task["running"] for task in tasks)


def test_turns_past_the_cap_wait_in_order(project, settings):
    settings.MAX_TURNS = 1
    first, second, third = (project.start(HOLD) for _ in range(3))
    first.wrote("started")
    assert [turn.state for turn in Turn.objects.all()] == ["running", "waiting", "waiting"]
    first.worktree.write({"go": ""})
    second.wrote("started")
    assert third["worktree"] is None
    assert third.post("stop").outcomes == ["stopped"]


def test_the_transcript_comes_a_page_at_a_time(project):
    task = project.create()
    for number in range(120):
        Task.objects.get().messages.create(role="assistant", text=str(number))
    pages = [task.get("messages")]
    while pages[0]["before"]:
        pages.insert(0, task.get(f"messages?before={pages[0]['before']}"))
    assert [len(page["messages"]) for page in pages] == [20, 50, 50]
    assert [int(each["text"]) for page in pages for each in page["messages"]] == list(range(120))


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_the_model_gets_the_description_the_context_and_the_earlier_turn(
    model, project, api, agent
):
    api.call("PATCH", project.path, {"context": "Deploys go out on FRIDAYS."})
    task = project.run("Fix <b>it</b>, naïvely", agent=agent).send("And more").settled()
    assert task.outcomes == ["ok", "ok"]
    for words in ("Fix <b>it</b>, naïvely", "Deploys go out on FRIDAYS.", "And more"):
        assert words in model.last_request


def test_a_message_that_never_reached_the_agent_goes_with_the_next(model, project, repo):
    repo.git("branch", "-m", "elsewhere")
    task = project.run("Paint it TEAL", agent="claude")
    repo.git("branch", "-m", "main")
    assert task.send("Quickly").settled().outcomes == ["failed", "ok"]
    assert "Paint it TEAL" in model.last_request
