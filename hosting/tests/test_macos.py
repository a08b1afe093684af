"""macOS, simulated: psutil cannot read the environment of the system's own programs."""

import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from agents import logins, registry
from agents.models import Login
from orchestrator.core import shell_command
from orchestrator.core.home import Home
from orchestrator.core.processes import Owner
from tests.support.jobs import run_jobs
from tests.support.waiting import is_gone, wait_for

# The sleep is an orphan, and only its session says whose it is.
LINGERS = "trap '' TERM; (sleep 300 & echo $! > orphan); echo $$ > shell; touch started"


@pytest.fixture(params=[psutil.AccessDenied, SystemError])
def macos(request, monkeypatch):
    environ = psutil.Process.environ

    def hidden_for_system_programs(process):
        if process.name() in ("bash", "sh", "sleep"):
            raise request.param
        return environ(process)

    monkeypatch.setattr(psutil.Process, "environ", hidden_for_system_programs)


def lingering(folder, names=("shell", "orphan")):
    wait_for((folder / "started").exists)
    return [psutil.Process(int((folder / name).read_text())) for name in names]


def test_a_cancelled_command_ends_with_all_that_it_started(macos, tmp_path):
    owner, seen = Owner(Home(tmp_path), "check-1"), []

    def cancel(_output):
        seen.extend(lingering(tmp_path))
        owner.cancelled.set()

    script = f"{LINGERS}; echo up; sleep 300"
    assert (
        shell_command.run(script, tmp_path, os.environ, owner, None, seconds=60, show=cancel)
        is None
    )
    assert list(map(is_gone, seen)) == [True, True]


def test_a_time_limit_ends_a_command(macos, tmp_path):
    owner = Owner(Home(tmp_path), "check-1")
    assert (
        shell_command.run("sleep 300", tmp_path, os.environ, owner, None, seconds=0, show=len)
        is None
    )


def test_what_a_finished_command_left_running_ends_with_its_owner_in_any_process(macos, tmp_path):
    owner = Owner(Home(tmp_path), "worker/check-1")
    assert shell_command.run(LINGERS, tmp_path, os.environ, owner, None, seconds=60, show=len) == 0
    [orphan] = lingering(tmp_path, ["orphan"])
    Owner(Home(tmp_path), "worker/check-12").end_processes()
    assert not is_gone(orphan)
    Owner(Home(tmp_path), "worker").end_processes(grace=0)
    assert is_gone(orphan)
    assert not list(Home(tmp_path).process_notes.iterdir())


def test_a_note_never_ends_a_later_process_with_the_same_pid(tmp_path):
    owner = Owner(Home(tmp_path), "turn-1")
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, start_new_session=True) as other:
        owner.note_session(other.pid)
        [note] = owner.home.process_notes.iterdir()
        note.rename(note.with_name(f"{note.name.rpartition('-')[0]}-1000.00"))
        owner.end_processes()
        assert other.poll() is None


def test_stop_ends_a_setup_command(macos, project):
    project.loosen(sandbox=False)  # Linux's gives processes other ids, which macOS's does not
    task = project.edit(setupCommand=f"{LINGERS}; sleep 300").start("@say Hello")
    folder = wait_for(lambda: task["worktree"])
    processes = lingering(Path(folder))
    assert task.post("stop").settled().outcomes == ["stopped"]
    assert all(map(is_gone, processes))


def test_the_children_of_an_agent_that_is_asked_to_end_are_still_found(macos, tmp_path):
    owner = Owner(Home(tmp_path), "turn-1")
    script = (
        "import subprocess as s; "
        "print(s.Popen(['sleep', '300'], start_new_session=True).pid, flush=True); input()"
    )
    with subprocess.Popen(
        [sys.executable, "-c", script],
        env=os.environ | owner.environment,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as agent:
        command = psutil.Process(int(agent.stdout.readline()))
        owner.note_offspring()
        agent.kill()
    owner.end_processes()
    assert is_gone(command)


def test_stopping_a_service_ends_it(macos, project):
    project.loosen(sandbox=False)
    task = project.edit(devCommand=f"{LINGERS}; sleep 300").run("@say Hello")
    processes = lingering(task.post("services/dev/start").worktree.path)
    task.post("services/dev/stop")
    wait_for(lambda: all(map(is_gone, processes)), "the service to end")


def test_a_sign_in_that_runs_out_of_time_is_ended(macos, home, monkeypatch):
    driver = registry.get("claude")
    monkeypatch.setattr(type(driver), "login_command", lambda _: ["sleep", "300"])
    monkeypatch.setattr(logins, "LOGIN_SECONDS", 0)
    Login.objects.create(agent=driver.id)
    run_jobs(logins.SignIn)
    assert "not completed" in Login.objects.get().error


def test_the_default_data_folder_has_no_space_unless_one_is_already_in_use(scratch_env):
    usual = scratch_env.resolve() / ".local/share/orchestrator"
    earlier = scratch_env.resolve() / "Library/Application Support/orchestrator"
    earlier.parent.mkdir(parents=True)
    assert Home.from_environment().path == usual
    earlier.mkdir()
    assert Home.from_environment().path == earlier
    Home(usual).create()
    Home(usual).secret_key()
    assert Home.from_environment().path == usual


def test_a_rename_that_changes_only_case_is_not_in_its_own_way(project, repo, monkeypatch):
    task = project.run("@run git mv README.md Readme.md")

    def exists_in_any_case(path):
        return Path(path).name.lower() in (
            each.name.lower() for each in Path(path).parent.glob("*")
        )

    monkeypatch.setattr(os.path, "lexists", exists_in_any_case)
    task.post("merge")
    assert repo.git("ls-files") == "Readme.md"
