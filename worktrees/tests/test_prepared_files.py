"""What preparing a worktree changes is not the task's work."""

import pytest

from tests.support import landing_queue
from tests.support.api import COMMIT_ALL
from tests.support.chains import ChainHandle, complete, writes
from tests.support.waiting import wait_for

pytestmark = pytest.mark.exhaustive

SETUP = """ln -s "$ORCHESTRATOR_PROJECT_DIR/node_modules" node_modules
echo x > "$(printf 'caf\\351')"; echo regenerated > lock; rm stale.txt; chmod +x run.sh"""
MADE = ["caf\ufffd", "lock", "node_modules", "run.sh", "stale.txt"]


@pytest.fixture
def project(project, repo):
    repo.commit({".gitignore": "node_modules/\n", "lock": "1\n", "stale.txt": "", "run.sh": ""})
    repo.write({"node_modules/left-pad/index.js": "precious"})
    return project.edit(setupCommand=SETUP)


def landed(repo):
    return repo.git("diff", "--name-only", "main^", "main").split()


def test_a_task_that_did_nothing_has_an_empty_diff_and_can_be_reclaimed(project, browser_client):
    task = project.run()
    assert (task.changed, task.get("diff")["leftOut"]) == ({}, MADE)
    assert "5 files left out" in browser_client.get(f"/tasks/{task.id}/files").text
    assert task.refusal("merge")["code"] == "nothing_to_merge"
    assert task.post("reclaim").send("Again").settled().changed == {}


@pytest.mark.parametrize("then", ["", "@run git add -A", COMMIT_ALL])
@pytest.mark.parametrize("style", ["merge", "squash"])
def test_it_does_not_land_even_if_the_agent_commits_it(project, repo, then, style):
    task = project.edit(mergeStyle=style).run(f"@write a.txt a\n{then}")
    assert task.changed == {"a.txt": "added"}
    task.post("merge", tree=task.get("diff")["tree"])
    assert (landed(repo), repo.read("node_modules/left-pad/index.js")) == (["a.txt"], "precious")
    assert (task.changed, task.worktree.read("lock")) == ({}, "regenerated\n")


def test_it_stays_out_once_the_worktree_is_reclaimed(project, repo):
    task = project.run(f"@write a.txt a\n{COMMIT_ALL}").post("reclaim")
    assert task.changed == {"a.txt": "added"}
    task.post("merge", tree=task.get("diff")["tree"])
    assert landed(repo) == ["a.txt"]


def test_a_file_that_is_changed_again_or_included_is_the_tasks(project, repo):
    task = project.run("@write lock by the agent")
    assert task.changed == {"lock": "modified"}
    assert "lock" in task.refusal("reclaim")["message"]
    assert task.rewind(1, before=True).changed == {}
    task.post("include", path="lock").post("merge")
    assert (landed(repo), repo.read("lock")) == (["lock"], "regenerated\n")


@pytest.mark.parametrize("theirs", ["2\n", "regenerated\n"])
@pytest.mark.parametrize("then", ["", "@run git add -A", COMMIT_ALL])
def test_a_sync_takes_the_bases_version_and_nothing_is_reverted(project, repo, theirs, then):
    task = project.run(f"@write README.md ours\n{then}")
    repo.commit({"lock": theirs, "README.md": "theirs\n"})
    assert task.post("sync").get("diff")["conflicts"] == ["README.md"]
    task.send("@write README.md both\n@write lock regenerated").settled().post("sync").post("merge")
    assert (landed(repo), repo.read("lock")) == (["README.md"], theirs)


def test_a_chain_restacks_and_lands_through_its_check_without_it(project, repo):
    project.edit(checkCommand="test -L node_modules")
    chain = ChainHandle(project, writes("a"), f"@write b b\n{COMMIT_ALL}\n{complete()}").settled()
    repo.commit({"lock": "2\n"})
    landing_queue.land(chain.post("rebase")).ended("landed")
    assert (landed(repo), repo.read("lock")) == (["a", "b"], "2\n")


def test_what_a_failed_or_stopped_setup_left_is_left_out_but_not_the_persons_fix(project):
    failed = project.edit(setupCommand="touch half; false").run()
    failed.worktree.write({"fix.txt": "by hand"})
    assert failed.post("retry").settled().post("skip-setup").settled().changed == {
        "fix.txt": "added"
    }
    stopped = project.edit(setupCommand="touch half; sleep 300").start().wrote("half")
    assert stopped.post("stop").settled().changed == {}


def test_what_a_checkout_hook_writes_is_left_out(project, repo):
    repo.hook("post-checkout", "git rev-parse HEAD > VERSION")
    task = project.edit(setupCommand="").run()
    assert (task.changed, task.get("diff")["leftOut"]) == ({}, ["VERSION"])


def test_two_tasks_are_not_said_to_conflict_over_it(project):
    project.edit(setupCommand="pwd > lock")
    first, _ = project.run("@write README.md one"), project.run("@write README.md two")
    assert wait_for(lambda: first.get("conflicts")["conflicts"])[0]["paths"] == ["README.md"]


@pytest.mark.parametrize("rule", ["* text=auto eol=lf", "*.bat text", "*.bat filter=lfs"])
def test_a_file_that_breaks_the_repositorys_attributes_is_no_change(project, repo, rule):
    repo.git("lfs", "install")
    repo.commit({"old.bat": "one\r\n"})
    repo.commit({".gitattributes": f"{rule}\n"})
    task = project.edit(setupCommand="").run("@run touch old.bat")
    assert task.changed == {}
    repo.commit({"old.bat": "two\n"})
    assert (task.post("sync").changed, task.worktree.read("old.bat")) == ({}, "two\n")
    task.post("reclaim")


def test_files_follow_a_rule_that_a_sync_brings_or_takes_away(project, repo):
    task = project.edit(setupCommand="").run()
    for rule, content in (("lock eol=crlf\n", b"1\r\n"), ("", b"1\n")):
        repo.commit({".gitattributes": rule})
        assert (task.post("sync").worktree.path / "lock").read_bytes() == content
        assert (task.send("@run touch lock").settled().changed, task.worktree.status()) == ({}, "")


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_an_edit_that_git_is_told_to_overlook_is_not_reclaimed(project, flag):
    task = project.run(f"@run git update-index {flag} README.md\n@write README.md mine")
    assert "Uncommitted: README.md" in task.refusal("reclaim")["message"]


def test_setup_runs_again_on_none_of_its_committed_output(project, repo):
    task = project.run(f"@write a.txt a\n{COMMIT_ALL}").post("reclaim").send("Again").settled()
    assert (task.outcomes, task.changed) == (["ok", "ok"], {"a.txt": "added"})
    assert [each.name for each in (repo.path / "node_modules").iterdir()] == ["left-pad"]


@pytest.mark.parametrize("how", ["agent", "rewind"])
def test_a_committed_edit_that_is_taken_back_does_not_land(project, repo, how):
    task = project.run(f"@write a.txt a\n@write lock evil-dependency\n{COMMIT_ALL}")
    if how == "agent":
        task.send("@run echo regenerated > lock").settled()
    else:
        task.rewind(1, before=True).send("@write a.txt a").settled()
    assert task.worktree.read("lock") == "regenerated\n"
    task.merge_as_shown()
    assert "evil" not in repo.read("lock")


def test_a_conflict_can_be_resolved_to_what_setup_writes(project, repo):
    task = project.run("@write lock ours")
    repo.commit({"lock": "theirs\n"})
    task.post("sync").send("@run echo regenerated > lock && git add lock").settled()
    assert task.post("sync").changed == {}


def test_a_side_that_equals_setups_output_can_be_chosen(project, repo):
    task = project.run("@write lock ours")
    repo.commit({"lock": "regenerated\n"})
    task.post("sync").post("sync/choose", path="lock", side="base").post("sync")
    assert task.changed == {}


def test_a_file_that_breaks_the_attributes_may_be_in_an_ignored_folder(project, repo):
    repo.commit({"vendor/old.bat": "one\r\n"})
    repo.commit({".gitignore": "vendor/\n", ".gitattributes": "*.bat text\n"})
    task = project.run("@write a.txt a\n@run touch vendor/old.bat")
    assert task.changed == {"a.txt": "added"}


@pytest.mark.parametrize("command", ["git add -u", "git add -A"])
def test_a_hook_that_stages_it_again_holds_no_landing_up(project, repo, command):
    repo.hook("pre-commit", command)
    project.run("@write a.txt a").merge_as_shown()
    assert landed(repo) == ["a.txt"]


def test_what_setup_writes_over_the_tasks_own_change_hides_none_of_it(project, repo):
    task = project.run(f"@write lock ours\n{COMMIT_ALL}").post("reclaim").send("Again").settled()
    assert task.worktree.read("lock") == "regenerated\n"
    task.merge_as_shown()
    assert repo.read("lock") == "ours\n"


def test_a_task_on_another_tasks_branch_finds_none_of_its_committed_output(project, repo):
    owner = project.run(f"@write a.txt a\n{COMMIT_ALL}")
    task = project.run("@write b.txt b", baseBranch=owner["branch"])
    assert (task.outcomes, task.changed) == (["ok"], {"b.txt": "added"})
    assert [each.name for each in (repo.path / "node_modules").iterdir()] == ["left-pad"]
