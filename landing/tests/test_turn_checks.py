"""Work arrives checked, and a failure goes to its agent before it goes to the person."""

from datetime import timedelta

import pytest
from django.utils import timezone

from checks.models import CheckRun
from landing import coming_conflicts, facts
from tasks.models import TaskFacts
from tests.support import landing_queue
from tests.support.api import HOLD
from tests.support.chains import ChainHandle, writes
from tests.support.reviews import submit
from tests.support.waiting import wait_for

BREAK = "@write broken x"


@pytest.fixture
def checked(project):
    return project.edit(checkAfterTurn=True, checkCommand="test ! -e broken")


def items(api):
    return [(each["taskId"], each["kind"]) for each in api.call("GET", "/api/attention")["items"]]


def test_it_is_on_by_default(api, repo):
    assert api.call("POST", "/api/projects", {"path": str(repo.path)})["checkAfterTurn"] is True


def test_passing_work_is_ready_and_lands_with_no_second_run(checked, repo):
    task = checked.run("@write a.txt one\\ntwo").needing("ready")
    facts = {"files": 1, "additions": 2, "deletions": 0, "conflicts": False, "flags": []}
    assert task["change"] == {**facts, "check": "passed"}
    assert task.post("seen")["attention"] == ["ready"]
    landing_queue.land(task).ended("landed")
    assert (CheckRun.objects.count(), task["attention"]) == (1, [])


def test_nothing_is_heard_while_the_check_runs(checked, gate):
    task = checked.edit(checkCommand=gate.command).run("@write a.txt a")
    assert task["attention"] == []
    gate.reached()
    assert task.with_change(check="running")["attention"] == []
    gate.open()
    task.needing("ready")


def test_it_is_the_merged_result_that_is_checked(checked, repo):
    checked.edit(checkCommand="! [ -e ours -a -e theirs ]", checkRetries=0)
    task = checked.start(f"{HOLD}\n@write ours x").wrote("started")
    repo.commit({"theirs": "x"})
    assert task.release().needing("check_failure")["change"]["check"] == "failed"


def test_a_failure_goes_back_with_its_output(checked, gate):
    checked.edit(checkCommand=f"{gate.command}; ls broken && echo $((6 * 7)) && exit 1; true")
    task = checked.run(BREAK)
    gate.reached()
    (task.worktree.path / "broken").rename(task.worktree.path / "fixed")  # for the second try
    gate.open()
    assert task.needing("ready").outcomes == ["ok", "ok"]
    assert "broken\n42" in task.texts("user")[-1]


def test_the_person_hears_once_the_second_tries_are_used(checked):
    task = checked.run(BREAK).needing("check_failure")
    assert (task.outcomes, task["attention"]) == (["ok"] * 3, ["check_failure"])
    runs = CheckRun.objects.count()
    task.send("@say Only an answer").settled().needing("check_failure")
    assert (len(task.outcomes), CheckRun.objects.count()) == (4, runs)
    task.send("@write more x").settled().needing("check_failure")
    assert len(task.outcomes) == 7


@pytest.mark.parametrize("act", ["stop", "land", "close"])
def test_what_the_person_does_meanwhile_comes_first(checked, gate, act):
    task = checked.edit(checkCommand=f"{gate.command}; test ! -e broken").run(BREAK)
    gate.reached()
    task.edit(status="cancelled") if act == "close" else task.post(act)
    gate.open()
    if act == "close":
        wait_for(lambda: CheckRun.objects.filter(state="failed").exists(), "the check")
        task.edit(status="in_progress")
    task.with_change(check="failed")
    assert task.outcomes == ["ok"]


def test_a_stopped_turn_and_an_empty_one_are_not_checked(checked):
    stopped = checked.start(f"{BREAK}\n{HOLD}").wrote("started").post("stop").settled()
    empty = checked.run("@say Nothing to do").needing("finished")
    assert stopped.with_change(files=2)["change"]["check"] is None
    assert empty.with_change(files=0)["attention"] == ["finished"]
    assert not CheckRun.objects.exists()


def test_a_queued_message_runs_before_the_check(checked):
    task = checked.start(f"{BREAK}\n{HOLD}").wrote("started").send("@run rm broken")
    assert task.release().needing("ready").outcomes == ["ok", "ok"]
    assert CheckRun.objects.count() == 1


def test_a_failing_base_blames_no_agent_and_is_one_item(checked, repo, browser_client):
    repo.commit({"broken": "x"})
    tasks = [checked.run(f"@write {name} x").needing("base_failing") for name in "ab"]
    assert [task.outcomes for task in tasks] == [["ok"], ["ok"]]
    assert browser_client.get("/work").text.count("main fails its check</span>") == 1
    repo.git("rm", "broken"), repo.git("commit", "-m", "Mend it")
    coming_conflicts.sweep()
    assert [task.needing("ready")["change"]["check"] for task in tasks] == ["passed"] * 2


@pytest.mark.parametrize("need", ["base_failing", "check_failure"])
def test_a_check_that_failed_by_chance_can_run_again(checked, tmp_path, need):
    only_work = "[ ! -e a ] || " * (need == "check_failure")
    checked.edit(checkCommand=f"{only_work}test -e {tmp_path}/up", checkRetries=0)
    task = checked.run("@write a x").needing(need)
    (tmp_path / "up").touch()
    task.post("check-again").needing("ready")


def test_a_sandbox_denial_is_not_the_agents_to_fix(checked, scratch_env):
    task = checked.edit(checkCommand=f"touch {scratch_env}/a").run("@write a x")
    assert task.needing("check_failure").outcomes == ["ok"]


def test_an_edit_to_failing_work_is_checked_and_not_taken_for_a_fix(checked):
    task = checked.edit(checkRetries=0).run(f"{BREAK}\n@write other x").needing("check_failure")
    task.post("revert", path="other", tree=task.get("diff")["tree"])
    task.with_change(files=1, check="failed").needing("check_failure")
    task.post("revert", path="broken", tree=task.get("diff")["tree"]).with_change(files=0)


def test_a_base_whose_check_was_stopped_is_checked_again(checked, repo):
    commit = repo.commit({"broken": "x"})
    about = {"commit": commit, "tree": repo.tip("HEAD^{tree}"), "command": "test ! -e broken"}
    CheckRun.objects.create(project_id=checked.id, state="stopped", **about)
    assert checked.run("@write a x").needing("base_failing").outcomes == ["ok"]


def test_the_inbox_does_not_land_over_unsent_comments(project, browser_client):
    task = project.run("@write a x").needing("ready")
    browser_client.post(f"/tasks/{task.id}/comment", {"path": "a", "text": "Wait"})
    shown = TaskFacts.objects.values("tree", "base").get()
    assert "not sent" in browser_client.post(f"/tasks/{task.id}/land", shown).text
    assert task["status"] == "in_progress"


def test_with_it_off_only_the_check_that_is_asked_for_runs(checked):
    task = checked.edit(checkAfterTurn=False).run(BREAK).needing("ready")
    landing_queue.check(task).ended("failed")
    assert (task.needing("check_failure").outcomes, CheckRun.objects.count()) == (["ok"], 1)


def test_a_chain_checks_its_own_steps(checked, api):
    ChainHandle(checked, *map(writes, "ab")).settled()
    assert ([kind for _, kind in items(api)], CheckRun.objects.count()) == (["chain_review"], 2)


def test_a_conflict_shows_once_the_other_task_has_landed(checked):
    first, second = (checked.run(f"@write a.txt {text}").needing("ready") for text in "12")
    first.merge_as_shown()
    second.with_change(conflicts=True, check=None).post("send-back").settled()
    assert "a.txt" in second.texts("user")[-1]
    second.send("@write a.txt both").settled().with_change(conflicts=False, check="passed")
    landing_queue.land(second).ended("landed")


def test_the_blocked_come_first_then_failures_then_ready_work(project, api):
    empty, ready = project.run(), project.run("@write a x").needing("ready")
    failed, asking = project.run("@fail 500"), project.start("@ask Which?")
    asking.asking()
    kinds = ["question", "turn_failure", "ready", "finished"]
    assert items(api) == list(zip([asking.id, failed.id, ready.id, empty.id], kinds, strict=True))


def test_ready_work_is_held_until_something_is_decided(project, browser_client):
    task = project.run("@write a x").needing("ready")
    board = browser_client.get(f"/projects/{project.id}/board").text
    assert f"card-of-{task.id}" in board.partition('id="column-in_review"')[2]
    tomorrow = (timezone.now() + timedelta(days=1)).isoformat()
    assert task.post("snooze", until=tomorrow)["attention"] == []
    task.post("snooze").needing("ready").delete()
    assert items(task.api) == []
    assert task.post("restore").needing("ready").edit(status="done")["attention"] == []


def test_a_pending_review_speaks_for_its_task(project):
    task = project.run(f"@write a x\n{submit()}").with_change(files=1)
    assert task["attention"] == ["review"]


def test_the_inbox_lands_only_what_its_row_showed(project, browser_client, repo):
    task = project.run("@write a x").needing("ready")
    shown = TaskFacts.objects.values("tree", "base").get()
    task.worktree.write({"unseen": "x"})
    assert browser_client.post(f"/tasks/{task.id}/land", shown).status_code == 409
    task.with_change(files=2)
    shown = TaskFacts.objects.values("tree", "base").get()
    browser_client.post("/work/land", {"shown": f"{task.id} {shown['tree']} {shown['base']}"})
    wait_for(lambda: task["status"] == "done", "the landing")


def test_work_from_before_the_upgrade_gets_its_facts(project):
    task = project.with_work({"a": "x\n"})
    facts.add_missing()
    assert task.needing("ready")["change"]["files"] == 1


def test_a_row_says_what_a_working_agent_does(project, browser_client):
    task = project.start(HOLD).wrote("started")
    wait_for(lambda: "touch started" in browser_client.get("/work").text, "the step")
    assert "touch started" not in (task.release().settled() and browser_client.get("/work").text)
