"""What lands, and when a merge is refused."""

import pytest

from landing.models import Landing, LandingState
from orchestrator.core import git
from tasks.models import Task
from tests.support.api import HOLD
from tests.support.waiting import in_a_thread, wait_for


@pytest.fixture
def task(project):
    return project.run("@write new.txt hello", title="Add a greeting")


def test_a_merge_puts_the_file_in_a_clean_checkout(task, repo):
    tree = task.get("diff")["tree"]
    task.post("merge", tree=tree)
    assert (repo.read("new.txt"), repo.status()) == ("hello\n", "")
    assert repo.tip("main^{tree}") == tree
    assert repo.git("log", "-1", "--format=%s by %an", "main^2") == "Add a greeting by Test"
    assert (task["status"], task.changed) == ("done", {})
    assert task["mergedAt"]


def test_the_base_keeps_what_it_gained_meanwhile(task, repo):
    repo.commit({"theirs.txt": "x"})
    task.post("merge")
    assert repo.git("ls-files").split() == ["README.md", "new.txt", "theirs.txt"]


def test_a_task_can_go_on_and_merge_again(task, repo):
    task.post("merge").send("@write more.txt x").settled()
    assert (task["status"], task.changed) == ("in_progress", {"more.txt": "added"})
    task.post("merge")
    assert repo.read("more.txt") == "x\n"


def test_a_conflict_is_refused_with_its_files_named(project, repo):
    task = project.run("@write README.md ours\n@write 日本語.md ours\n@write fine.txt x")
    before = repo.commit({"README.md": "theirs\n", "日本語.md": "theirs\n"})
    error = task.refusal("merge")
    assert error["code"] == "merge_conflict"
    assert "README.md, 日本語.md." in error["message"]
    assert (repo.tip(), repo.status()) == (before, "")
    assert task.worktree.read("README.md") == "ours\n"


def test_a_tree_other_than_the_one_shown_is_refused(task, repo):
    before, shown = repo.tip(), task.get("diff")["tree"]
    task.worktree.write({"unseen.txt": "x"})
    assert task.refusal("merge", tree=shown)["code"] == "tree_changed"
    assert repo.tip() == before


def test_a_rewound_base_does_not_get_its_dropped_commit_back_unseen(project, repo):
    repo.commit({"mistake.txt": "x"})
    task = project.run("@write a.txt a")
    shown = task.get("diff")
    repo.git("reset", "--hard", "HEAD~")
    assert task.refusal("merge", tree=shown["tree"], base=shown["base"])["code"] == "tree_changed"


def test_a_landing_that_a_failed_write_left_pending_is_not_in_the_way(task):
    Landing.objects.create(task_id=task.id, base_branch="main")
    assert task.post("merge")["status"] == "done"


def test_a_hook_that_refuses_is_told_of_in_the_transcript_too(task, repo):
    repo.hook("commit-msg", "echo No ticket named >&2; exit 1")
    assert task.refusal("merge")["code"] == "commit_failed"
    assert "No ticket named" in task.texts("notice")[-1]


def test_a_merge_is_refused_during_a_turn(project):
    task = project.start("@write a.txt a\n@sleep 300").wrote("a.txt")
    assert task.refusal("merge")["code"] == "turn_running"


def test_nothing_to_merge_is_said_so(project):
    for task in (project.create(), project.run()):
        assert task.refusal("merge")["code"] == "nothing_to_merge"


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_conflict_markers_never_land(task, ending):
    task.worktree.commit({"a.txt": ending.join(["<<<<<<<", "a", "=======", "b", ">>>>>>>", ""])})
    error = task.refusal("merge")
    assert (error["code"], "a.txt" in error["message"]) == ("conflict_markers", True)


def test_markers_that_the_base_had_and_underlined_headings_are_no_obstacle(project, repo):
    repo.commit({"fixture.txt": "<<<<<<< old\n"})
    project.run("@write fixture.txt <<<<<<< new\n@write a.rst Heading\\n=======").post("merge")
    assert repo.read("fixture.txt") == "<<<<<<< new\n"


def test_a_rejecting_hook_is_shown_and_the_work_kept(task, repo):
    repo.hook("pre-commit", "echo 'lint says no' >&2; exit 1")
    assert "lint says no" in task.refusal("merge")["message"]
    assert task.changed == {"new.txt": "added"}


@pytest.mark.parametrize("script", ["echo tidy > new.txt; git add new.txt", "echo tidy > new.txt"])
def test_what_a_hook_rewrites_must_be_read_before_it_lands(task, repo, script):
    repo.hook("pre-commit", script)
    assert task.refusal("merge")["code"] == "tree_changed"
    assert not (repo.path / "new.txt").exists()
    task.post("merge", tree=task.get("diff")["tree"])
    assert repo.read("new.txt") == "tidy\n"


def test_hooks_that_exist_only_in_the_persons_checkout_still_run(task, repo):
    repo.git("config", "core.hooksPath", ".husky/_")
    repo.hook("pre-commit", "echo husky; exit 1", folder=".husky/_")
    assert "husky" in task.refusal("merge")["message"]


def test_the_message_hook_sees_both_commits(task, repo):
    repo.hook("commit-msg", 'printf "\\nChecked: yes\\n" >> "$1"')
    task.post("merge", message="#12: greet; $(safely)")
    for commit in ("main", "main^2"):
        assert (
            repo.git("log", "-1", "--format=%B", commit) == "#12: greet; $(safely)\n\nChecked: yes"
        )


SIGNER = r"""cat >/dev/null
printf '\n[GNUPG:] SIG_CREATED \n' >&2
printf -- '-----BEGIN PGP SIGNATURE-----\nstub\n-----END PGP SIGNATURE-----\n'"""


def use_signer(repo, script):
    repo.hook("signer", script)
    repo.git("config", "gpg.program", str(repo.path / ".git/hooks/signer"))
    repo.git("config", "commit.gpgSign", "true")


def test_both_commits_are_signed_where_the_repository_signs(task, repo):
    use_signer(repo, SIGNER)
    task.post("merge")
    for commit in ("main", "main^2"):
        assert "gpgsig" in repo.git("cat-file", "commit", commit)


def test_a_failing_signer_lands_nothing_unsigned(task, repo):
    task.worktree.commit({"new.txt": "hello\n"})
    before = repo.tip()
    use_signer(repo, "exit 1")
    assert "failed to sign" in task.refusal("merge")["message"]
    assert repo.tip() == before


def test_a_signer_that_hangs_is_given_up_on_and_leaves_no_lock(task, repo, monkeypatch):
    monkeypatch.setattr(git, "QUICK_SECONDS", 1)
    use_signer(repo, "sleep 300")
    (repo.path / ".git/hooks/signer").rename(repo.path / ".git/signer")
    repo.git("config", "gpg.program", str(repo.path / ".git/signer"))
    assert "the signing program kept it waiting" in task.refusal("merge")["message"]
    assert not list(repo.path.glob(".git/**/*.lock"))
    repo.git("config", "commit.gpgSign", "false")
    monkeypatch.undo()
    task.post("merge")
    assert repo.read("new.txt") == "hello\n"


def test_a_slow_hook_is_waited_for_and_shown(
    project, task, repo, browser_client, tmp_path, monkeypatch
):
    project.loosen(sandboxWritable=str(tmp_path))
    monkeypatch.setattr(git, "QUICK_SECONDS", 0.1)
    repo.hook("pre-commit", f"touch {tmp_path}/in; until [ -e {tmp_path}/go ]; do sleep 0.2; done")
    merging = in_a_thread(task.post, "merge")
    wait_for((tmp_path / "in").exists)
    assert "hooks may take a while" in browser_client.get(f"/tasks/{task.id}/files").text
    task.send("@write late.txt x")
    monkeypatch.undo()
    (tmp_path / "go").touch()
    merging.join()
    assert repo.git("ls-files").split() == ["README.md", "new.txt"]
    assert (task.settled().changed, task["status"]) == ({"late.txt": "added"}, "in_progress")


def test_hooks_are_skipped_only_by_the_projects_setting(task, project, repo):
    for hook in ("pre-commit", "commit-msg"):
        repo.hook(hook, "exit 1")
    task.refusal("merge")
    project.edit(skipGitHooks=True)
    task.post("merge")


def test_a_missing_identity_says_how_to_set_one(task, scratch_env):
    (scratch_env / ".gitconfig").write_text("[user]\nuseConfigOnly = true\n")
    assert "git config --global user.name" in task.refusal("merge")["message"]


def test_a_message_sent_during_a_merge_waits_for_it(task, project):
    with Task.objects.get(pk=task.id).checkout.lock(wait=5):  # as a live merge holds it
        Landing.objects.create(task_id=task.id, base_branch="main")
        task.send("@say after")
        project.run()  # a later turn has been and gone
        assert Task.objects.get(pk=task.id).turns.last().state == "waiting"
    task.settled()
    assert Landing.objects.get().state == LandingState.FAILED
    assert task.settled().texts("assistant")[-1] == "after"


@pytest.mark.parametrize("then", ["true", "git add . && git commit -m Inner"])
def test_a_nested_repository_is_refused_and_not_landed_empty(project, then):
    task = project.run(f"@write web/index.js app\n@run cd web && git init && {then}")
    error = task.refusal("merge")
    assert (error["code"], "remove web/.git" in error["message"]) == ("nested_repository", True)


def test_a_declared_submodule_lands(project, repo):
    add = f"git -c protocol.file.allow=always submodule add {repo.path} lib"
    project.run(f"@run {add}").post("merge")
    assert repo.git("ls-tree", "main", "lib").startswith("160000")


def test_a_task_follows_its_project_when_the_base_is_renamed(task, project, repo, api):
    repo.git("branch", "-m", "trunk")
    assert task.refusal("merge")["code"] == "no_base_branch"
    api.call("PATCH", project.path, {"baseBranch": "trunk"})
    task.post("merge")
    assert repo.git("show", "trunk:new.txt") == "hello"


def test_a_task_with_queued_messages_stays_open(project):
    task = project.start(HOLD).wrote("started").send("Later").post("stop").settled().post("merge")
    assert (task["status"], task["queued"]) == ("in_progress", 1)


def test_an_edit_inside_a_submodule_is_not_left_behind_in_silence(project, repo):
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", str(repo.path), "lib")
    repo.git("commit", "-m", "Add lib")
    task = project.run("@write lib/README.md fix\n@write a.txt a")
    assert task.refusal("merge")["code"] == "submodule_edited"
