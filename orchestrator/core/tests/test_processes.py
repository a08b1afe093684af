import os
import subprocess

import pytest

from orchestrator.core.home import Home
from orchestrator.core.processes import Owner
from tests.support.waiting import wait_for


@pytest.fixture
def spawn():
    started = []

    def spawn(owner, script="exec sleep 300"):
        env = os.environ | (owner.environment if owner else {})
        started.append(subprocess.Popen(["sh", "-c", script], env=env))
        return started[-1]

    yield spawn
    for process in started:
        process.kill()
        process.wait()


def test_daemons_and_stubborn_processes_end_with_their_owner(tmp_path, spawn):
    owner = Owner(Home(tmp_path), "turn-1")
    spawn(
        owner, f"trap '' TERM; (setsid sleep 300 &); env -i sleep 300 & touch {tmp_path}/up; wait"
    )
    wait_for((tmp_path / "up").exists)
    found = wait_for(lambda: len(each := owner.processes()) == 3 and each)
    owner.end_processes(grace=0.1)
    assert all(not each.is_running() or each.status() == "zombie" for each in found)


def test_no_other_process_is_touched(tmp_path, spawn):
    home = Home(tmp_path)
    others = [None, Owner(home, "turn-12"), Owner(Home(tmp_path / "copy"), "turn-1")]
    bystanders = [spawn(other) for other in others]
    ours = spawn(Owner(home, "turn-1/tool"))
    wait_for(Owner(home, "turn-1").processes)
    Owner(home, "turn-1").end_processes()
    assert ours.poll() is not None
    assert [each.poll() for each in bystanders] == [None] * 3
