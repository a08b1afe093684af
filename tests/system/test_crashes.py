"""Real processes, killed with SIGKILL."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest

from tests.support import REAL_CLIS
from tests.support.api import HOLD
from tests.support.waiting import is_gone, wait_for

# It leaves its parent, ignores SIGTERM, and keeps writing.
DAEMON = """@run setsid sh -c 'trap "" TERM; while sleep 0.1; do date; done' >log 2>&1 &"""


@pytest.fixture
def project(instance, repo):
    return instance.start().add_project(repo)


def working_in(task):
    """But for git, with which the worker reads the diff after each turn."""
    folder = task["worktree"]
    return [
        each
        for each in psutil.process_iter(["cwd", "name"])
        if each.info["cwd"] == folder and each.info["name"] != "git" and not is_gone(each)
    ]


@pytest.mark.parametrize("agent", REAL_CLIS)
def test_after_everything_is_killed_the_turn_resumes_once_and_the_queue_runs(
    instance, project, model, agent
):
    task = project.start(f"Build the TURBINE\n@say Begun\n{DAEMON}\n{HOLD}", agent=agent).wrote(
        "started"
    )
    for number in range(3):
        task.send(f"@say queued {number}", idempotencyKey=str(number))
    orphans = working_in(task)
    with subprocess.Popen(["sleep", "300"], cwd=task["worktree"]) as bystander:
        instance.kill_everything()
        instance.start()
        assert [each for each in orphans if not is_gone(each)] == []
        assert bystander.poll() is None
        bystander.kill()
    task.send("@say queued 2", idempotencyKey="2").settled()  # as if its reply had been lost
    assert task.outcomes == ["interrupted", "ok", "ok", "ok", "ok"]
    assert task.texts("assistant") == ["Begun", "Done.", "queued 0", "queued 1", "queued 2"]
    assert "interrupted by a restart" in model.last_request
    assert (task["generation"], len(orphans) > 1) == (1, True)


def test_a_second_interruption_waits_for_the_person(running, repo):
    repo.commit({".demo/default.txt": "@run touch resumed; sleep 300"})
    task = running.add_project(repo).start(HOLD).wrote("started").send("@say queued")
    running.child("worker").kill()
    task.wrote("resumed")
    running.child("worker").kill()
    assert task.settled().outcomes == ["interrupted", "interrupted"]
    assert (task["attention"], task["queued"], working_in(task)) == (["turn_failure"], 1, [])


@pytest.mark.parametrize("agent", REAL_CLIS)
def test_a_question_outlives_a_crash_and_takes_one_of_two_answers(instance, project, model, agent):
    task = project.start("@ask Which colour? | Red | Blue", agent=agent)
    card = task.asking()
    instance.kill_everything()
    instance.start()
    assert (task.settled().outcomes, task["attention"]) == (["interrupted"], ["question"])

    def answer(text):
        return instance.request(
            "POST", f"{task.path}/answer", {"text": text, "questionId": card["id"]}
        )

    with ThreadPoolExecutor() as tabs:
        statuses = [each.status_code for each in tabs.map(answer, ["MAUVE", "OCHRE"])]
    assert sorted(statuses) == [200, 409]
    assert task.settled().outcomes == ["interrupted", "ok"]
    assert [model.last_request.count(word) for word in ("MAUVE", "OCHRE")] == [
        s == 200 for s in statuses
    ]


def test_a_permission_given_after_a_restart_is_not_asked_for_again(instance, project, repo):
    repo.commit({".demo/default.txt": "@run touch made"})
    task = project.start("Make it", permissionMode="ask")
    task.asking()
    instance.stop()
    instance.start()
    task.post("answer", text="allow").settled()
    assert (len(task.messages("card")), task.changed) == (1, {"made": "added"})


@pytest.mark.parametrize("agent", REAL_CLIS)
def test_stop_settles_at_any_stage_and_leaves_no_process(running, repo, agent):
    project = running.add_project(repo)
    assert project.start("@sleep 300", agent=agent).post("stop").settled().outcomes == ["stopped"]

    stubborn = project.start(f"{DAEMON}\n@run trap '' TERM; touch started; sleep 300", agent=agent)
    assert stubborn.wrote("started").post("stop").settled().outcomes == ["stopped"]
    assert working_in(stubborn) == []

    for harm in (psutil.Process.suspend, psutil.Process.kill):
        task = project.start("@ask Well? | Yes | No", agent=agent)
        task.asking()
        for process in working_in(task):
            with suppress(psutil.NoSuchProcess):
                harm(process)
        assert task.post("stop").settled().outcomes in (["stopped"], ["failed"])
        assert working_in(task) == []


def test_a_summary_that_a_crash_cut_short_is_written_at_the_next_start(instance, project):
    task = project.run()
    instance.freeze_worker()
    task.post("clear").send("@say Onwards")
    instance.kill_everything()
    instance.start()
    assert task.settled().texts("assistant")[-1] == "Onwards"
    assert task.messages("divider")[0]["summary"] == "Done."


def test_a_turn_with_an_aside_pending_resumes_with_its_main_work(instance, project, model):
    task = (
        project.start(f"Build the TURBINE\n{HOLD}", agent="claude")
        .wrote("started")
        .send("Use TABS")
    )
    task.post(f"queue/{task.get('queue')['queue'][0]['id']}/send")
    instance.child("worker").kill()
    wait_for(lambda: task.outcomes == ["interrupted", "ok"])
    resumption = str(
        [each for each in model.requests[-1]["messages"] if each["role"] == "user"][-1]
    )
    assert all(words in resumption for words in ("interrupted", "TURBINE", "Use TABS", "carry on"))


def test_what_a_setup_left_at_a_crash_is_not_the_tasks_but_a_later_edit_is(instance, repo):
    project = instance.start().add_project(repo, setupCommand="touch half; sleep 300")
    task = project.start().wrote("half")
    instance.freeze_worker()
    task.post("stop")
    instance.kill_everything()
    instance.start()
    task.settled().worktree.write({"README.md": "by hand\n"})
    project.edit(setupCommand="")
    assert task.send("Again").settled().changed == {"README.md": "modified"}
