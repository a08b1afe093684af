from datetime import timedelta

from django.utils import timezone

from dashboard import work_center
from planning import board, bulk
from planning.scheduling import StartPlannedTask
from tests.support.api import HOLD, tool
from tests.support.jobs import run_jobs
from tests.support.repos import Repo


def test_a_dependent_starts_by_itself_on_its_blockers_landed_work(project):
    first, second = project.run("@write a.txt a"), project.run("@write b.txt b")
    task = project.create("@say Go", dependsOn=[first.id, second.id], autoStart=True)
    first.post("merge")
    run_jobs(StartPlannedTask)
    assert (task["status"], task["blocked"]) == ("not_started", True)
    second.post("merge")
    task.began().settled()
    assert (task.worktree.read("a.txt"), task.worktree.read("b.txt")) == ("a\n", "b\n")
    assert (task.outcomes, task.texts("notice")) == (["ok"], [])


def test_a_blocked_task_refuses_to_start_unless_told_to_and_then_says_what_it_lacks(project):
    blocker = project.run("@write a.txt a", title="Schema")
    task = project.create(dependsOn=[blocker.id])
    assert task.refusal("messages")["message"] == "This task waits for “Schema”."
    assert task.messages() == []
    task.send(despiteBlockers=True).settled()
    assert task.texts("notice") == [
        "This task starts without the work of “Schema”: it has not landed."
    ]


def test_work_that_landed_on_another_base_is_said_to_be_missing(project, repo):
    repo.git("branch", "release")
    blocker = project.run("@write a.txt a", baseBranch="release").post("merge")
    [notice] = project.run(dependsOn=[blocker.id]).texts("notice")
    assert "it landed on release" in notice


def test_a_cycle_is_refused_and_named(project, api):
    a = project.create(title="A")
    b = project.create(title="B", dependsOn=[a.id])
    c = project.create(title="C", dependsOn=[b.id])
    error = api.refusal("PATCH", a.path, {"title": "Z", "dependsOn": [c.id]})
    assert error["message"].endswith("“A” → “C” → “B” → “A”.")
    assert api.refusal("PATCH", a.path, {"dependsOn": [a.id]})["code"] == "dependency_cycle"
    assert (a["title"], a["dependsOn"], c["dependsOn"]) == ("A", [], [b.id])


def test_an_unknown_blocker_makes_no_task(project, api):
    api.refusal("POST", f"{project.path}/tasks", {"title": "A", "dependsOn": [9999]}, 400)
    assert project.tasks() == []


def test_deleting_a_blocker_starts_nothing(project):
    blocker = project.create()
    task = project.create(dependsOn=[blocker.id], autoStart=True)
    blocker.delete()
    run_jobs(StartPlannedTask)
    assert (task["status"], task["autoStart"], task["blocked"]) == ("not_started", False, False)


def test_deleting_a_blocker_that_only_an_agent_has_closed_starts_nothing(project):
    blocker = project.create()
    task = project.create(dependsOn=[blocker.id], autoStart=True)
    project.run(tool("update_task", taskId=blocker.id, status="done"))
    blocker.delete()
    run_jobs(StartPlannedTask)
    assert (task["autoStart"], task.outcomes) == (False, [])


def test_ending_a_sequence_in_bulk_starts_none_of_it(project, monkeypatch):
    def cancel_and_look(task):
        board.move(task, to="cancelled")
        run_jobs(StartPlannedTask)  # as the worker may, between any two

    first = project.create()
    second = project.create(dependsOn=[first.id], autoStart=True)
    monkeypatch.setitem(bulk.ACTIONS, "to:cancelled", cancel_and_look)
    bulk.do("to:cancelled", [first.id, second.id])
    assert (second["status"], second.outcomes) == ("cancelled", [])


def test_a_suggestion_that_is_given_a_start_is_accepted_and_starts(project):
    project.run(tool("suggest_task", title="Later", description="@say Hello"))
    [task] = project.tasks("suggested")
    assert task.edit(autoStart=True).began().settled().outcomes == ["ok"]


def test_a_task_starts_at_its_time_and_once(project):
    later = project.create(startAt=(timezone.now() + timedelta(hours=1)).isoformat())
    soon = project.create(startAt=(timezone.now() + timedelta(seconds=0.5)).isoformat())
    soon.began().settled()
    run_jobs(StartPlannedTask)
    assert (soon.outcomes, soon["startAt"], later.outcomes) == (["ok"], None, [])
    assert later.edit(startAt=None)["startAt"] is None


def test_a_time_that_cannot_be_read_is_refused(project, api):
    for typed in ("tomorrow", "0001-01-01T00:00:00+10:00"):
        error = api.refusal("PATCH", project.create().path, {"startAt": typed}, 400)
        assert error["message"].startswith("startAt:")


def test_a_started_task_moves_only_once_it_gives_its_checkout_up(project, api, tmp_path, repo):
    other = api.add_project(Repo.create(tmp_path / "other", "trunk", {"other.txt": "o"}))
    task = project.run("@write .gitignore *.db\n@write app.db data\n@say Earlier")
    before = task.worktree.state()
    assert task.refusal("move", projectId=other.id)["code"] == "has_checkout"

    task.post("move", projectId=other.id, giveUpCheckout=True).send("@write new.txt n").settled()
    assert (task["baseBranch"], task.changed) == ("trunk", {"new.txt": "added"})
    assert (task.texts("assistant")[0], project.tasks()) == ("Earlier", [])

    [left] = api.call("GET", "/api/trash")["tasks"]
    api.call("POST", f"/api/tasks/{left['id']}/restore")
    [restored] = project.tasks()
    assert restored.worktree.state() == before
    restored.post("merge")
    assert repo.read(".gitignore") == "*.db\n"


def test_a_task_that_moves_back_shares_nothing_with_what_it_left(project, api, tmp_path):
    other = api.add_project(Repo.create(tmp_path / "other"))
    task = project.run("@write old.txt o")
    task.post("move", projectId=other.id, giveUpCheckout=True).post("move", projectId=project.id)
    task.send("@write new.txt n").settled()
    [left] = api.call("GET", "/api/trash")["tasks"]
    api.call("POST", f"/api/tasks/{left['id']}/restore")
    assert sorted(list(each.changed) for each in project.tasks()) == [["new.txt"], ["old.txt"]]


def test_deleting_a_project_starts_nothing_in_another(project, api, tmp_path):
    other = api.add_project(Repo.create(tmp_path / "other"))
    task = other.create(dependsOn=[project.create().id], autoStart=True)
    api.call("DELETE", project.path)
    run_jobs(StartPlannedTask)
    assert task.outcomes == []


def test_automatic_starts_wait_while_too_many_tasks_await_the_person(project):
    done = project.edit(mostUnreviewed=2).run("@write a a")
    project.run("@write b b")
    held = project.create(autoStart=True)
    run_jobs(StartPlannedTask)
    assert held.outcomes == []
    assert [row.wait.reason for row in work_center.read().waiting] == [
        "Starts once fewer tasks await you"
    ]
    done.post("merge")
    held.began()


def test_a_held_start_says_truly_what_it_waits_for(project, browser_client):
    blocker = project.create(title="First")
    task = project.create(dependsOn=[blocker.id], autoStart=True)
    assert "Blocked by First" in browser_client.get(f"/projects/{project.id}/board").text
    assert "starts by itself" in browser_client.get(f"/tasks/{task.id}").text
    task.edit(status="in_review")
    assert "starts by itself" not in browser_client.get(f"/tasks/{task.id}").text


def test_saving_for_later_with_a_past_time_starts_nothing(project, browser_client):
    form = {"description": "Later", "start_at": "2020-01-01T00:00Z", "later": "1"}
    assert browser_client.post(f"/projects/{project.id}/tasks", form).status_code == 400
    assert project.tasks() == []


def test_one_after_another_keeps_the_order_given_and_refuses_a_started_task(
    project, browser_client
):
    older, newer, started = project.create(HOLD), project.create(HOLD), project.run()
    assert browser_client.post("/tasks/in-turn", {"ids": [older.id, started.id]}).status_code == 409
    browser_client.post("/tasks/in-turn", {"ids": [newer.id, older.id]})
    assert older["dependsOn"] == [newer.id]
    newer.began().post("stop").settled()
