"""The repository's own hooks, commit messages and branch names win."""

import pytest

from tasks.models import ToolCall
from tests.support import landing_queue
from tests.support.api import COMMIT_ALL, tool
from tests.support.chains import ChainHandle, complete
from tests.support.reviews import submit
from tests.support.shapes import CONVENTIONAL, GitCrypt, Husky, Lfs

pytestmark = pytest.mark.exhaustive


@pytest.fixture
def strict(repo):
    repo.hook("commit-msg", CONVENTIONAL)
    return repo


def test_a_sync_takes_a_message_and_later_commits_fall_back_on_it(project, strict, api):
    task = project.run("@write a.txt a")
    strict.commit({"b.txt": "b"}, "feat: theirs")
    refused = api.request("POST", f"{task.path}/sync").json()
    assert ("Start it with feat" in refused["error"]["message"], refused["needsMessage"]) == (
        True,
        True,
    )
    assert "“wip”" in task.refusal("sync", message="wip")["message"]
    task.post("sync", message="feat: add a").send("@write c.txt c").settled().post("merge")
    assert set(strict.git("log", "--format=%s", "main^..main").splitlines()) == {"feat: add a"}


@pytest.mark.parametrize(
    ("style", "subject"), [("merge", "chore: merge branch 'orch/"), ("squash", "feat: mine")]
)
def test_a_landing_finds_a_message_that_the_hook_accepts(project, repo, style, subject):
    repo.hook("commit-msg", CONVENTIONAL.replace("feat|", "feat|chore|"))
    task = project.edit(mergeStyle=style).run(
        "@write a a\n@run git add a; git commit -m 'feat: mine'"
    )
    landing_queue.land(task).ended("landed")
    assert repo.git("log", "-1", "--format=%s").startswith(subject)


def test_an_agent_hears_the_complaint_about_a_review_and_can_answer_it(project, strict, review_of):
    task = project.run(f"@write a.txt a\n{submit()}\n{submit(commitMessage='feat: add a')}")
    assert "Start it with feat" in ToolCall.objects.get(state="failed").output
    review_of(task).do("accept").do("merge")
    assert strict.git("log", "-1", "--format=%s", "--", "a.txt") == "feat: add a"


def test_an_agent_hears_the_complaint_about_a_step_and_can_answer_it(project, strict):
    def step(name, first_try):
        answered = tool("complete_step", summary="Done", commitMessage=f"feat: add {name}")
        return f"@write {name} x\n{first_try}\n{answered}"

    refused = tool("complete_step", summary="Done", commitMessage="wip")
    chain = ChainHandle(project, step("a", complete()), step("b", refused)).settled()
    assert [
        "Start it with feat" in each.output for each in ToolCall.objects.filter(state="failed")
    ] == [True] * 2
    chain.post("merge")
    assert (
        strict.git("log", "--no-merges", "-2", "--format=%s", "main^2")
        == "feat: add b\nfeat: add a"
    )


def test_a_branch_takes_the_projects_prefix_or_its_own_name(project, origin, github, api):
    origin.bare.hook("update", "case $1 in refs/heads/feature/*) ;; *) exit 1;; esac", "hooks")
    assert project.edit(branchPrefix="feature/").run()["branch"].startswith("feature/")
    task = project.edit(landsBy="pull_request").create("@write a.txt a", branch="wip/é")
    assert task.send().settled().refusal("pull-request")["code"] == "push_failed"
    task.edit(branch="feature/login").post("pull-request")
    assert origin.bare.tip("feature/login") == task.worktree.tip()
    assert api.refusal("PATCH", task.path, {"branch": "feature/x"})["code"] == "pushed"


@pytest.mark.parametrize(
    ("name", "status"),
    [
        ("main", 409),
        ("main/x", 409),
        ("theirs", 409),
        ("promised", 409),
        ("a b", 400),
        ("-x", 400),
        ("a..b", 400),
    ],
)
def test_a_name_that_is_taken_or_unusable_is_refused(project, repo, origin, name, status):
    repo.git("push", "origin", "main:theirs")
    project.create(branch="promised")
    project.api.refusal("POST", f"{project.path}/tasks", {"title": "T", "branch": name}, status)


def test_a_bad_prefix_is_refused(project):
    error = project.api.refusal("PATCH", project.path, {"branchPrefix": "my tasks/"}, 400)
    assert error["code"] == "bad_branch_name"


def test_a_rename_with_plain_git_is_followed_through_the_trash_too(project, repo):
    task = project.run("@write a.txt a")
    above = project.run(baseBranch=task["branch"])
    task.worktree.git("branch", "-m", "feature/login")
    task.send("@say Hello").settled().delete()
    assert (task.post("restore")["branch"], above["baseBranch"]) == ("feature/login",) * 2
    assert task.worktree.git("branch", "--show-current") == "feature/login"


@pytest.mark.parametrize(
    ("name", "fetched"), [("develop", True), ("origin/develop", True), ("develop", False)]
)
def test_a_base_that_only_the_remote_has_can_be_chosen(
    project, repo, origin, browser_client, name, fetched
):
    origin.theirs.git("push", "origin", "HEAD:develop")
    origin.gains({"theirs.txt": "x"}, "develop")
    if fetched:
        repo.git("fetch")
        assert 'value="develop"' in browser_client.get(f"/projects/{project.id}/settings").text
    task = project.run("@write a.txt a", baseBranch=name).post("merge")
    assert (task["baseBranch"], task.worktree.read("theirs.txt")) == ("develop", "x")
    assert repo.git("show", "develop:a.txt") == "a"


FORBIDDEN = "@write a.txt FORBIDDEN\n@run git add -A && git commit -m Mine"


def test_the_agents_own_commits_run_huskys_hooks(api, worker, tmp_path):
    repo = Husky(tmp_path).clone("app")
    task = api.add_project(repo).run(FORBIDDEN)
    assert (task.worktree.tip(), task.changed) == (repo.tip(), {"a.txt": "added"})
    assert task.refusal("merge")["code"] == "commit_failed"


@pytest.mark.parametrize("folder", [".git/hooks", "../hooks", "untracked-hooks"])
def test_so_they_do_from_any_other_relative_folder_but_only_there(project, repo, folder):
    repo.hook("pre-commit", "exit 1", folder)
    repo.git("config", "core.hooksPath", folder)
    other = "@run git init $TMPDIR/other && git -C $TMPDIR/other commit --allow-empty -m Fine"
    task = project.run(f"{FORBIDDEN}\n{other}")
    assert [each["tool"]["state"] for each in task.messages("tool")] == ["ok", "failed", "ok"]


@pytest.mark.parametrize("skips_hooks", [True, False])
def test_a_pull_request_carries_its_large_files(project, repo, origin, github, skips_hooks):
    repo.git("lfs", "install", "--skip-repo")
    repo.commit({".gitattributes": Lfs.attributes})
    repo.git("push")
    repo.git("config", "core.hooksPath", str(repo.path.parent / "no-hooks"))
    task = project.edit(landsBy="pull_request", skipGitHooks=skips_hooks).run("@write src/big x")
    task.post("pull-request")
    origin.theirs.git("pull", "origin", task["branch"])
    assert (origin.theirs.read("src/big"), task.worktree.status()) == ("x\n", "")


def test_a_secret_does_not_land_once_git_crypt_is_locked(api, worker, tmp_path):
    repo = (shape := GitCrypt(tmp_path)).clone("app")
    task = api.add_project(repo).run("@write src/new.txt secret")
    repo.git("crypt", "lock")
    assert task.refusal("merge")["code"] == "not_encrypted"
    shape.set_up(repo)
    task.post("merge")
    assert repo.git("grep", "secret", "main", check=False) == ""


def test_a_task_from_before_git_crypt_was_unlocked_gets_readable_files(api, worker, tmp_path):
    repo = (shape := GitCrypt(tmp_path)).clone("app")
    repo.git("crypt", "lock")
    task = api.add_project(repo).run()
    shape.set_up(repo)
    assert (task.send("Again").settled().changed, task.worktree.read(shape.special)) == (
        {},
        "first\n",
    )


def test_an_edit_is_seen_though_git_is_set_to_ignore_file_times(project, repo):
    repo.git("config", "core.ignoreStat", "true")
    task = project.run("@write a.txt one")
    repo.commit({"b.txt": "b"})
    task.post("sync").send("@write a.txt second").settled().merge_as_shown()
    assert repo.read("a.txt") == "second\n"


def test_a_hook_that_is_neither_tracked_nor_ignored_is_not_copied(project, repo):
    repo.hook("pre-commit", "true", ".githooks")
    repo.git("config", "core.hooksPath", ".githooks")
    assert project.run(f"@write a.txt a\n{COMMIT_ALL}").post("reclaim").changed == {
        "a.txt": "added"
    }


def test_a_secret_that_the_agent_committed_while_it_was_locked_stays_out_of_history(
    api, worker, tmp_path
):
    repo = (shape := GitCrypt(tmp_path)).clone("app")
    task = api.add_project(repo).run("@write src/new.txt secret\n@run ln -s new.txt src/link")
    repo.commit({"b.txt": "b"})
    repo.git("crypt", "lock")
    assert task.refusal("sync")["code"] == "not_encrypted"
    task.send("@run git add src/new.txt && git commit -m Plain").settled()
    shape.set_up(repo)
    task.send("@write src/new.txt another").settled()
    assert task.refusal("merge")["message"].startswith("src/new.txt went into git")
    task.send("@run git reset HEAD^").settled().post("merge")
