import shutil

import pytest

from orchestrator.core import db, git, repository
from orchestrator.core.errors import Refusal
from orchestrator.core.home import Home
from orchestrator.core.processes import Owner
from tests.support.repos import Repo


@pytest.fixture
def owner(tmp_path):
    owner = Owner(Home(tmp_path), "test")
    with owner.at_work():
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
    assert not owner.processes()
    assert not (repo.path / ".git/index.lock").exists()


def test_a_daemon_left_by_a_hook_does_not_hold_the_command(repo, owner):
    repo.hook("post-commit", "sleep 300 &")
    assert "Quick" in git.run(repo.path, "commit", "--allow-empty", "-m", "Quick").text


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
