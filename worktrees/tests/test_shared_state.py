"""The person's stash, git settings and hooks are theirs."""

import pytest

from tests.support import landing_queue
from tests.support.api import HOLD
from tests.support.waiting import wait_for

HOOKS = '"$(git rev-parse --git-common-dir)/hooks"'


@pytest.fixture
def repo(repo):
    repo.hook("pre-push", "exit 0")
    repo.git("config", "--add", "remote.origin.fetch", "+refs/a:refs/b")
    for number in range(2):
        repo.write({"README.md": f"precious {number}\n"})
        repo.git("stash", "push", "-m", f"Mine {number}")
    return repo


@pytest.fixture
def project(project):
    """With full access, since the sandbox would refuse most of these changes."""
    return project.loosen(sandbox=False)


def state(repo):
    hooks = {
        each.name: (each.read_text(), each.stat().st_mode)
        for each in (repo.path / ".git/hooks").iterdir()
    }
    settings = sorted(repo.git("config", "--list", check=False).splitlines())
    return repo.git("stash", "list", "--format=%H %gs", check=False), settings, hooks


def changes(task):
    return task.get("shared-changes")["changes"]


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("git stash; git stash pop", "“On main: Mine 1” was taken from your stash"),
        ("git stash clear; git reflog expire --expire=now --all; git gc --prune=now", "Mine 0"),
        ("echo x > README.md; git stash", "was added to your stash"),
        ("git config user.email agent@example.invalid", "user.email was added"),
        ("git config --global user.name Agent", "user.name was changed"),
        ("git remote remove origin", "remote.origin.fetch was removed"),
        (f"echo [broken >> {HOOKS}/../config", "config was changed"),
        (f"rm {HOOKS}/pre-push; echo exit 1 > {HOOKS}/pre-commit", "pre-push was removed"),
        (f"chmod -x {HOOKS}/pre-push", "pre-push was changed"),
    ],
)
def test_a_change_is_told_and_put_back_only_at_the_persons_word(
    project, repo, browser_client, command, said
):
    before = state(repo)
    task = project.run(f"@run {command}")
    [change] = changes(task)
    assert (said in change["summary"], "shared_change" in task["attention"]) == (True, True)
    assert state(repo) != before
    assert "Put back" in browser_client.get("/work").text
    task.post(f"shared-changes/{change['id']}/put-back")
    assert (state(repo), "shared_change" in task["attention"]) == (before, False)


def test_ordinary_work_raises_nothing_and_leaves_no_ref(project, repo):
    task = project.start(f"@run echo x > README.md; git stash; git stash pop\n{HOLD}").wrote(
        "started"
    )
    repo.write({"README.md": "more of my own\n"})
    repo.git("stash")
    repo.git("branch", "--track", "mine", "main")
    task.release().settled().post("merge")
    assert (changes(task), repo.git("for-each-ref", "refs/orchestrator/watches")) == ([], "")


def test_the_persons_own_act_is_one_item_however_many_agents_saw_it(project, repo):
    tasks = [project.start(HOLD).wrote("started") for _ in range(3)]
    repo.git("stash", "drop")
    after = state(repo)
    [change] = changes(tasks[0].release().settled())
    tasks[0].post(f"shared-changes/{change['id']}/keep")
    assert [changes(each.release().settled()) for each in tasks[1:]] == [[], []]
    assert state(repo) == after


def test_putting_back_spares_a_later_change_and_is_no_news_to_other_tasks(project, repo):
    task = project.run("@run git config a.one 1; git config a.two 1")
    other = project.start(HOLD).wrote("started")
    repo.git("config", "a.two", "2")
    task.post(f"shared-changes/{changes(task)[0]['id']}/put-back")
    assert repo.git("config", "--get-regexp", "^a\\.") == "a.two 2"
    assert "a.one" not in changes(other.release().settled())[0]["summary"]


def test_setup_checks_hooks_and_services_are_watched_too(project, repo):
    task = project.edit(setupCommand="git config a.setup 1").run("@write a.txt a")
    project.edit(checkCommand="git config a.check 1", devCommand="git config a.dev 1")
    landing_queue.check(task).ended("passed")
    task.post("services/dev/start")
    wait_for(lambda: len(changes(task)) == 3)
    repo.hook("pre-commit", "git config a.hook 1")
    named = [
        each["summary"].split("setting ")[1].split()[0] for each in changes(task.post("merge"))
    ]
    assert named == ["a.setup", "a.check", "a.dev", "a.hook"]
