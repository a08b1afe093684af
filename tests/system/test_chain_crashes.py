from tests.support.chains import ChainHandle, writes
from tests.support.waiting import wait_for


def test_a_crash_while_a_step_is_committed_advances_exactly_once(instance, repo, tmp_path):
    for hook in ("pre-commit", "post-commit"):
        repo.hook(hook, f"mkdir {tmp_path}/{hook} || exit 0; sleep 300")
    project = instance.start().add_project(repo).loosen(sandboxWritable=str(tmp_path))
    chain = ChainHandle(project, *map(writes, "ab"))
    for hook in ("pre-commit", "post-commit"):
        wait_for((tmp_path / hook).exists)
        instance.child("worker").kill()
    assert [task.outcomes for task in chain.settled().tasks] == [["ok"], ["ok"]]
    assert chain[2].worktree.git("log", "--format=%s", "main..").split("\n") == ["Step 2", "Step 1"]
