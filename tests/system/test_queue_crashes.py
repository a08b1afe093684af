from tests.support.landing_queue import land
from tests.support.waiting import wait_for


def test_kills_at_each_stage_land_everything_exactly_once(instance, repo, gate, tmp_path):
    project = instance.start().add_project(repo, checkCommand=gate.command)
    project.loosen(sandboxWritable=str(tmp_path))
    tasks = [project.run(f"@write {name} x") for name in "ab"]
    entries = list(map(land, tasks))
    for hook in ("commit-msg", "post-merge"):
        repo.hook(hook, f"mkdir {tmp_path / hook} || exit 0; sleep 300")

    gate.reached()
    instance.child("worker").kill()
    gate.reached(2)
    gate.open()
    wait_for((tmp_path / "commit-msg").exists)
    instance.child("web").kill()
    assert entries[0]["state"] == "queued"
    assert instance.query("SELECT state FROM tasks_landing") == [("pending",)]
    instance.kill_everything()
    instance.start()
    wait_for((tmp_path / "post-merge").exists)
    instance.child("worker").kill()

    assert [each.ended("landed")["failure"] for each in entries] == [None, None]
    assert [len(task.get("landings")["landings"]) for task in tasks] == [1, 1]
    assert (repo.git("rev-list", "--merges", "--count", "main"), repo.status()) == ("2", "")
    assert len(repo.git("worktree", "list").splitlines()) == 3


def test_a_crash_during_a_turns_check_sends_the_failure_back_once(instance, repo, gate):
    command = f"{gate.command}; test ! -e broken"
    project = instance.start().add_project(repo, checkCommand=command, checkAfterTurn=True)
    task = project.edit(checkRetries=1).run("@write broken x")
    gate.reached()
    instance.kill_everything()
    instance.start()
    gate.reached(2)
    gate.open()
    assert task.needing("check_failure").outcomes == ["ok", "ok"]
    assert len(repo.git("worktree", "list").splitlines()) == 2
