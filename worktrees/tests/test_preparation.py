import pytest

from projects import included_files
from tests.support.repos import Repo
from tests.support.waiting import wait_for


@pytest.fixture
def secrets(repo):
    repo.commit(
        {
            ".gitignore": ".env*\n!.env.example\nnode_modules/\ncerts/\n*.local\n",
            ".env.example": "",
            "apps/api/a": "",
        }
    )
    repo.write(
        dict.fromkeys(
            (".env", "apps/api/.env.local", "node_modules/x/.env", "certs/dev/é.pem", "a.local"),
            "dummy",
        )
    )
    return repo


def test_by_default_only_ignored_env_files_are_copied(secrets, browser_client):
    secrets.write({".env.venv/bin/python": ""})
    assert included_files.find(secrets.path, ".env*") == [".env", "apps/api/.env.local"]
    preview = browser_client.get(
        "/projects/files-to-copy", {"path": secrets.path, "copy_patterns": ".env*"}
    )
    assert ".env, apps/api/.env.local." in preview.text


@pytest.mark.parametrize(
    "listed",
    [
        "certs/\n*.local\n",
        "\ufeffcerts\r\n  *.local \r\n\r\n",
        "# Keys\n./certs/dev/*.pem\n**/*.local",
        "/certs/**\r*.local",
    ],
)
def test_worktreeinclude_is_read_as_people_save_it(secrets, listed):
    secrets.write({".worktreeinclude": listed})
    assert included_files.find(secrets.path, "") == [
        "a.local",
        "apps/api/.env.local",
        "certs/dev/é.pem",
    ]


def test_files_and_setup_are_there_before_the_first_turn_and_never_land(project, secrets):
    project.edit(setupCommand="sleep 0.3\r\ncat .env apps/api/.env.local >> setup.local")
    task = project.run("@run cp setup.local seen.txt").send("@write .gitignore *.log").settled()
    assert task.worktree.read("seen.txt") == task.worktree.read("setup.local") == "dummydummy"
    assert list(task.changed) == [".gitignore", "seen.txt", "setup.local"]
    task.post("merge")
    assert "/.env.local" not in secrets.git("rev-list", "--all", "--objects")
    assert " .env\n" not in secrets.git("rev-list", "--all", "--objects")


@pytest.mark.parametrize("then", ["true", "git commit -m A && git rm --cached .env"])
def test_a_copied_file_that_the_agent_forces_into_git_does_not_land(project, secrets, then):
    task = project.run(f"@write a.txt a\n@run git add --force .env && {then}")
    assert task.refusal("merge")["code"] == "copied_file"


def test_a_file_that_the_worktree_would_not_ignore_is_not_copied(project, repo):
    repo.write({".gitignore": ".env\n", ".env": "dummy"})
    task = project.run()
    assert not (task.worktree.path / ".env").exists()
    assert "does not ignore them: .env" in task.texts("notice")[0]


def test_the_setup_log_is_live_and_stop_ends_the_command(project):
    task = project.edit(setupCommand="printf '1%%\\r\\033[1m50%%\\033[0m\\n'; sleep 300").start()
    wait_for(lambda: task.texts("setup") == ["50%\n"])
    assert (task.post("stop").settled().outcomes, task.texts("assistant")) == (["stopped"], [])


def test_a_failed_setup_can_be_retried_or_passed_over(project, browser_client):
    project.edit(setupCommand="echo no network; false\necho never")
    first, second = project.run("@say Started"), project.run("@say Started")
    assert (first.texts("setup"), first.texts("assistant")) == (["no network\n"], [])
    assert "exited with status 1" in first.texts("error")[0]
    assert "Start anyway" in browser_client.get(f"/tasks/{first.id}").text
    assert first.post("skip-setup").settled().texts("assistant") == ["Started"]
    project.edit(setupCommand="echo fine")
    assert second.post("retry").settled().texts("setup") == ["no network\n", "fine\n"]
    assert second.texts("assistant") == ["Started"]


@pytest.fixture
def submodules(repo, tmp_path):
    for name in ("good", "bad"):
        source = Repo.create(tmp_path / name, files={f"{name}.txt": "x"})
        repo.git("-c", "protocol.file.allow=always", "submodule", "add", str(source.path), name)
    repo.git("update-index", "--cacheinfo", f"160000,{'1' * 40},bad")
    repo.git("commit", "-m", "Add submodules")


def test_a_good_submodule_is_filled_and_a_bad_one_is_a_warning(project, submodules):
    task = project.run()
    assert (task.worktree.read("good/good.txt"), task.outcomes, task.changed) == ("x", ["ok"], {})
    assert task.texts("notice")[0].startswith("The submodule bad could not be filled")


def test_a_commit_that_only_a_submodule_has_is_not_reclaimed_landed_or_lost(project, submodules):
    task = project.run(
        "@run cd good && git commit --allow-empty -m Inner && cd .. && git commit -am Bump"
    )
    assert "only its submodule has: good" in task.refusal("reclaim")["message"]
    assert task.refusal("merge")["code"] == "submodule_unpushed"
    task.delete()
    assert (
        Repo(task.post("restore").worktree.path / "good").git("log", "-1", "--format=%s") == "Inner"
    )


def test_a_missing_lfs_filter_is_one_clear_error_and_no_half_worktree(project, repo, home):
    repo.commit({".gitattributes": "*.bin filter=lfs\n", "a.bin": "pointer"})
    repo.git("config", "filter.lfs.process", "git-lfs-not-installed filter-process")
    repo.git("config", "filter.lfs.required", "true")
    [error] = project.run().texts("error")
    assert "git-lfs-not-installed" in error
    assert (list(home.worktrees.glob("*/*")), len(repo.git("worktree", "list").splitlines())) == (
        [],
        1,
    )


def test_an_lfsconfig_alone_is_no_obstacle(project, repo):
    repo.commit({".lfsconfig": "[lfs]\nurl = https://lfs.invalid\n"})
    assert project.run().outcomes == ["ok"]


def test_a_sparse_checkout_opens_with_an_empty_diff_and_lands_whole(project, repo):
    repo.commit({"in/a.txt": "a", "out/b.txt": "b"})
    repo.git("sparse-checkout", "set", "in")
    task = project.run()
    assert task.changed == {}
    task.send("@write in/c.txt c\n@write out/new.txt d").settled().post("merge")
    assert repo.git("ls-tree", "-r", "--name-only", "main", "in", "out").split() == [
        "in/a.txt",
        "in/c.txt",
        "out/b.txt",
        "out/new.txt",
    ]
