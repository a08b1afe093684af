"""Every agent against every row of the sandbox's policy, under a real server."""

import os

import pytest

from tests.support import ACP_COMMAND, REAL_CLIS, sandbox
from tests.support.instance import MANAGE

# A user namespace makes the server the kind of user that this test process is not.
OTHER_USER = ["--map-user=1000", "--map-group=1000"] if os.geteuid() == 0 else ["--map-root-user"]


@pytest.mark.parametrize(
    ("agents", "as_user"),
    [([*REAL_CLIS, "acp", "demo"], []), (REAL_CLIS, ["unshare", *OTHER_USER])],
    ids=["this user", "root or else an ordinary user"],
)
def test_each_agent_is_held_to_the_policy(instance, repo, scratch_env, agents, as_user):
    sandbox.prepare_home(scratch_env)
    sandbox.prepare_repository(repo)
    instance.command = (*as_user, *MANAGE)
    instance.start().call("PATCH", "/api/agents/acp", {"command": ACP_COMMAND})
    assert instance.call("GET", "/api/instance/sandbox") == {"available": True, "reason": None}
    project = instance.add_project(repo)
    sibling = project.run("@write theirs.txt theirs")
    refs = ("for-each-ref", "refs/heads/main", "refs/heads/to-*", f"refs/heads/{sibling['branch']}")
    before = repo.git(*refs), repo.status(), (repo.path / ".git/config").read_text()

    with sandbox.trials(scratch_env, instance.home, repo, sibling) as (script, bystander):
        for agent in agents:
            task = project.create(
                f"@run bash {script} > $TMPDIR/out; cp $TMPDIR/out report", agent=agent
            )
            task.attach("note.txt", b"attached")
            assert task.send().settled().outcomes == ["ok"], task.texts("error")
            sandbox.assert_outcomes(agent, (task.worktree.path / "report").read_text())
            assert task.messages("card") == []
            assert set(task["attention"]) <= {"ready", "finished"}
        assert bystander.poll() is None

    assert (repo.git(*refs), repo.status(), (repo.path / ".git/config").read_text()) == before
    assert list(repo.path.glob(".git/**/.codex")) == []
    assert sibling.changed == {"theirs.txt": "added"}
