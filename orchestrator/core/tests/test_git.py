import json
import shutil
import subprocess
import threading
import time

import pytest

from orchestrator.core import db, git, repository
from orchestrator.core.errors import Refusal
from orchestrator.core.home import Home
from orchestrator.core.processes import Owner
from tests.support.repos import Repo
from tests.support.waiting import wait_for


@pytest.fixture
def owner(tmp_path):
    owner = Owner(Home(tmp_path), "test")
    with owner.owning_git_commands():
        yield owner
    owner.end_processes()


def test_a_missing_folder_is_an_error_and_not_the_current_directory(repo, monkeypatch):
    monkeypatch.chdir(repo.path)
    with pytest.raises(git.GitError, match="No such file"):
        git.run(repo.path / "gone", "status")


def test_a_hanging_hook_is_ended_at_the_limit_and_leaves_no_lock(repo, owner):
    repo.hook("pre-commit", "sleep 300")
    repo.write({"README.md": "edited"})
    with pytest.raises(git.GitError, match=r"did not finish in 0\.5 seconds"):
        git.run(repo.path, "commit", "-am", "x", timeout=0.5)
    wait_for(lambda: not owner.processes(), "the killed hook to go", timeout=10)
    assert not (repo.path / ".git/index.lock").exists()


def test_a_daemon_left_by_a_hook_does_not_hold_the_command(repo, owner):
    repo.hook("post-commit", "sleep 300 &")
    assert "Quick" in git.run(repo.path, "commit", "--allow-empty", "-m", "Quick").text


@pytest.mark.parametrize("daemon", ["", "sleep 20 &"])
def test_output_is_whole_beside_a_thread_that_hogs_the_interpreter(repo, owner, daemon):
    text, is_over = json.dumps([[n] for n in range(400_000)]), threading.Event()

    def hog():
        while not is_over.is_set():
            json.loads(text)

    (thread := threading.Thread(target=hog)).start()
    try:
        alias = {"alias.say": f"!{daemon} seq 20000; echo done >&2"}
        said = [git.run(repo.path, "say", config=alias) for _ in range(3)]
    finally:
        is_over.set()
        thread.join()
    assert [(len(each.text.split()), each.errors) for each in said] == [(20000, "done\n")] * 3


def test_output_is_whole_when_we_stall_just_as_git_exits(repo, monkeypatch):
    poll = subprocess.Popen.poll

    def late_poll(process):
        if process.args[0] == "git":  # other threads poll processes of their own
            process.wait()
            time.sleep(0.3)
        return poll(process)

    repo.write({"new.txt": ""})
    monkeypatch.setattr(subprocess.Popen, "poll", late_poll)
    assert git.run(repo.path, "status", "--porcelain", timeout=0.2).text == "?? new.txt"


def test_a_killed_git_is_never_an_empty_answer(repo):
    with pytest.raises(git.GitError, match="-9"):
        git.run(repo.path, "die", config={"alias.die": "!kill -9 $PPID"}, accept=git.ANY_STATUS)


def test_only_a_stated_limit_cuts_the_output(repo):
    endless = git.run(repo.path, "say", config={"alias.say": "!yes"}, most_bytes=4)
    assert (endless.data, endless.is_truncated) == (b"y\ny\n", True)
    assert not git.run(repo.path, "branch", "--show-current", most_bytes=5).is_truncated


@pytest.mark.parametrize("own", [{"LANG": "C.UTF-8"}, {"LC_ALL": "C.UTF-8", "LANGUAGE": "de"}])
def test_hooks_get_the_persons_locale_and_git_still_speaks_english(repo, monkeypatch, own):
    for name in ("LANG", "LC_ALL", "LC_CTYPE", "LANGUAGE"):
        monkeypatch.delenv(name, raising=False)
    for name, value in own.items():
        monkeypatch.setenv(name, value)
    repo.hook("pre-commit", 'echo "$(locale charmap) $LANGUAGE" > seen')
    git.run(repo.path, "commit", "--allow-empty", "-m", "x")
    assert repo.read("seen") == f"UTF-8 {own.get('LANGUAGE', '')}\n"
    with pytest.raises(git.GitError, match="not a git repository"):
        git.run(repo.path.parent, "status")


def test_git_is_refused_inside_a_transaction(repo, home):
    with pytest.raises(RuntimeError, match="transaction"), db.write():
        git.run(repo.path, "status")


def test_an_old_git_is_named(tmp_path, monkeypatch):
    (tmp_path / "git").write_text("#!/bin/sh\necho git version 2.34.1\n")
    (tmp_path / "git").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(Refusal, match=r"needs git 2\.38 or newer, but has git version 2\.34\.1"):
        git.require_supported_version()


def test_the_git_folders_are_where_git_says(repo, tmp_path):
    repo.git("worktree", "add", "--detach", "../linked é")
    repo.git("clone", "--separate-git-dir", "../apart.git", ".", "../apart")
    (tmp_path / "apart/.git").write_text("gitdir: ../apart.git\r\n")
    (tmp_path / "alias").symlink_to("linked é")
    (repo.path / "inside").mkdir()
    for name in ("app", "app/inside", "linked é", "alias", "apart"):
        folder, asked = tmp_path / name, ("--git-dir", "--git-common-dir")
        expected = Repo(folder).git("rev-parse", "--path-format=absolute", *asked).splitlines()
        assert [str(repository.git_dir(folder)), str(repository.common_dir(folder))] == expected
    shutil.rmtree(repo.path / ".git/worktrees")
    with pytest.raises(git.GitError):
        repository.git_dir(tmp_path / "alias")


def test_a_head_is_read_whatever_else_bears_its_name(tmp_path):
    repo = Repo.create(tmp_path.resolve() / "two\nlines", files={"HEAD": "", "sub/a": ""})
    commit = repo.tip()
    repo.git("update-ref", "refs/tags/HEAD", commit)
    repo.git("tag", "main", commit)
    assert repository.head_of(repo.path / "sub") == repository.Head(repo.path, commit, "main")
    repo.git("checkout", "--detach", commit)
    assert repository.head_of(repo.path) == repository.Head(repo.path, commit, None)
    repo.git("tag", "--delete", "HEAD")
    repo.git("checkout", "--orphan", "new")
    assert repository.head_of(repo.path) == repository.Head(repo.path, None, "new")
