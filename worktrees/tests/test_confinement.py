"""All else that runs a worktree's code: setup, checks, services, and git's hooks and filters."""

import subprocess

import pytest

from tests.support import landing_queue
from tests.support.api import COMMIT_ALL
from tests.support.repos import Repo


@pytest.fixture
def stray(scratch_env):
    """A script that leaves proof in its folder that it ran, and tries to write the home folder."""
    yield f"echo >> ran.log; echo >> {scratch_env}/stray 2>/dev/null"
    assert not (scratch_env / "stray").exists()


@pytest.fixture
def repo(repo):
    repo.commit({".gitignore": "*.log\n.husky/_\n"})
    return repo


def test_setup_checks_and_services_are_confined(project, stray):
    command = f"{stray} || true; test -s ran.log"
    task = project.edit(setupCommand=command, checkCommand=command, testCommand=command).run()
    assert task.outcomes == ["ok"]
    landing_queue.check(task).ended("passed")
    assert task.post("services/test/start").service("test", state="exited")["exitStatus"] == 0
    assert task.worktree.read("ran.log") == "\n\n"


def test_our_commit_is_signed_while_its_hook_is_confined(project, repo, stray, scratch_env):
    (key := scratch_env / ".ssh/key").parent.mkdir()
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    for setting in ("gpg.format ssh", f"user.signingKey {key}", "commit.gpgSign true"):
        repo.git("config", *setting.split())
    repo.hook("pre-commit", f"sh lint.sh; ! cat {key}")
    task = project.run(f"@write lint.sh {stray}\n{COMMIT_ALL}\n@write a.txt a")
    assert task.worktree.git("log", "-1", "--format=%s") == "All"
    task.post("merge")
    assert task.worktree.read("ran.log") == "\n\n"
    for commit in ("main", "main^2"):
        assert "SSH SIGNATURE" in repo.git("cat-file", "commit", commit)


def test_a_filter_and_a_merge_driver_from_the_worktree_are_confined(project, repo, stray):
    rules = "*.txt filter=own merge=own\n"
    repo.commit({".gitattributes": rules, "clean.sh": "cat", "merge.sh": "", "it's.txt": "one\n"})
    repo.git("config", "filter.own.clean", "sh clean.sh %f")
    repo.git("config", "merge.own.driver", "sh merge.sh %A %P")
    task = project.run()
    repo.commit({"it's.txt": "theirs\n"})
    scripts = {"clean.sh": f'{stray}; echo "$1" > cleaned.log; cat', "it's.txt": "ours\n"}
    task.worktree.write({**scripts, "merge.sh": f'{stray}; echo "merged $2" > "$1"'})
    assert "it's.txt" in task.changed
    assert task.worktree.read("cleaned.log") == "it's.txt\n"
    assert task.post("sync").worktree.read("it's.txt") == "merged it's.txt\n"


def test_a_nested_repositorys_settings_run_nothing_outside(project, stray):
    script = [
        "@run git init inner && cd inner && echo '* filter=f' > .gitattributes && git add . "
        "&& git commit -m Inner && cd .. && git add inner",
        '@write inner/.git/config [core]\\nfsmonitor = sh x.log\\n[filter "f"]\\nclean = sh x.log',
        f"@write inner/x.log {stray}; cat",
        "@run sleep 1; touch inner/.gitattributes; echo >> inner/.gitattributes",
    ]
    task = project.run("\n".join(script))
    assert "inner" in str(task.get("unmerged")["unsaved"])
    assert (task.worktree.path / "inner/ran.log").exists()


def test_a_redirect_of_the_repositorys_settings_is_reported_and_not_followed(project, repo):
    task = project.run(f"@run echo /tmp > {repo.path}/.git/commondir")
    [change] = task.get("shared-changes")["changes"]
    assert "commondir was added" in change["summary"]
    task.post(f"shared-changes/{change['id']}/put-back")
    assert repo.status() == ""


HOOK = r"printf '#!/bin/sh\necho >> hooked.log\n' > {0}/pre-commit; chmod +x {0}/pre-commit"
INSTALLERS = {
    "by a setting": "git config core.hooksPath .husky/_; mkdir -p .husky/_; "
    + HOOK.format(".husky/_"),
    "in the hooks folder": HOOK.format('"$(git rev-parse --git-common-dir)/hooks"'),
}


@pytest.mark.parametrize("installer", INSTALLERS)
def test_hooks_that_setup_installs_run_in_that_worktree_alone(project, repo, installer):
    before = repo.read(".git/config")
    task = project.edit(setupCommand=INSTALLERS[installer]).run(f"@write a.txt a\n{COMMIT_ALL}")
    task.worktree.write({"b.txt": "b"})
    assert task.post("merge").worktree.read("hooked.log") == "\n\n"
    assert repo.read(".git/config") == before
    assert not (repo.path / ".git/hooks/pre-commit").exists()


@pytest.mark.parametrize(
    "command",
    [
        "git update-ref -d refs/heads/{branch}",
        "git rev-parse HEAD > {git}/refs/heads/{branch}",
        "echo nonsense > {git}/refs/heads/{branch}",
    ],
)
def test_another_tasks_branch_is_put_back(project, repo, command):
    other = project.run(f"@write theirs.txt x\n{COMMIT_ALL}")
    tip = repo.tip(other["branch"])
    task = project.run("@run " + command.format(branch=other["branch"], git=repo.path / ".git"))
    assert repo.tip(other["branch"]) == tip
    for each in (task, other):
        assert f"It is back at {tip[:8]}" in each.texts("notice")[-1]


def test_a_branch_with_no_folder_of_its_own_cannot_move_its_neighbours(project, repo):
    repo.git("branch", "mine")
    before = repo.tip()
    script = f"@write a.txt a\n{COMMIT_ALL}\n@run git update-ref refs/heads/main HEAD"
    task = project.run(f"{script}; git branch -D mine", branch="fix")
    assert task.worktree.git("log", "-1", "--format=%s") == "All"
    assert (repo.tip("main"), repo.tip("mine")) == (before, before)


def test_the_persons_stash_can_be_put_back(project, repo):
    repo.write({"README.md": "precious\n"})
    repo.git("stash")
    before, task = repo.git("stash", "list"), project.run("@run git stash pop")
    task.post(f"shared-changes/{task.get('shared-changes')['changes'][0]['id']}/put-back")
    assert repo.git("stash", "list") == before


def test_a_project_inside_the_data_folder_can_be_read(api, worker, home, model):
    clone = Repo.create(home.clones / "app")
    script = f"@run cat {clone.path}/README.md {home.path}/secret-key > read\n{COMMIT_ALL}"
    for agent in ("demo", "codex"):
        task = api.add_project(clone).run(script, agent=agent)
        assert task.worktree.git("show", "HEAD:read") == "# Sample"


def test_a_worktrees_temporary_files_go_with_it(project, home):
    task = project.run("@run touch $TMPDIR/file")
    assert len(list(home.temporary.glob("*/file"))) == 1
    task.delete()
    assert list(home.temporary.iterdir()) == []
