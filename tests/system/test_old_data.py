"""Each folder beside this holds what a release stored, and what its API answered then.

That is a backup, or the folders that `old_data/write.py` packs, which are upgraded in place. Those
tests share an instance and each take their own work to its end, through HTTP and git alone.
"""

import json
import os
import shutil
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest

from tests.support.api import TaskHandle
from tests.support.databases import POSTGRESQL
from tests.support.github import StandInGitHub
from tests.support.instance import Instance, scratch_environment
from tests.support.landing_queue import Gate, entry
from tests.support.repos import Origin, Repo
from tests.support.reviews import Review
from tests.support.scripted_model import ScriptedModel, client_env
from tests.support.stored_folders import StoredFolders
from tests.support.waiting import wait_for

RELEASES = Path(__file__).parent / "old_data"


def releases_with(file):
    return sorted(each.parent.name for each in RELEASES.glob(f"*/{file}"))


def assert_holds(now, then, where):
    """A later version may say more, but never less or otherwise."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert_holds(now[key], value, f"{where} {key}")
    elif isinstance(then, list):
        if where.endswith(" attention"):  # work that has not landed is now also ready
            now = [kind for kind in now if kind != "ready"]
        assert len(now) == len(then), where
        for one, other in zip(now, then, strict=True):
            assert_holds(one, other, where)
    else:
        assert now == then, where


@pytest.mark.parametrize("release", releases_with("backup.tar.gz"))
def test_it_opens_whole(release, new_instance):
    restored = new_instance.run("restore", RELEASES / release / "backup.tar.gz")
    assert restored.returncode == 0, restored.stderr
    new_instance.start()
    for path, answer in json.loads((RELEASES / release / "answers.json").read_text()).items():
        assert_holds(new_instance.call("GET", path), answer, path)


class Upgraded(Instance):
    """This version, on a release's folders. Work is found by the names that `write.py` gave."""

    def __init__(self, stored, home):
        super().__init__(stored.root)
        self.stored, self.gate = stored, Gate(stored.root)
        self.github = StandInGitHub.install(home, Origin(self.repo("origin.git"), None))
        shutil.copy(stored.root / "github.json", self.github.file)

    def upgrade(self):
        if POSTGRESQL:
            loaded = self.run("load_database", self.home / "orchestrator.sqlite3")
            assert loaded.returncode == 0, loaded.stderr
        self.start()
        self.gate.reached()
        self.first_answers = {path: self.request("GET", path) for path in self.stored.answers}
        self.browser = self.logged_in()

    def repo(self, name):
        return Repo(self.stored.root / name)

    def task(self, name):
        return TaskHandle(self, self.stored.ids[name])

    def entry(self, name):
        return entry(self, {"id": self.stored.ids[name]})

    def review(self, name):
        return Review(self.task(name), self.as_a_browser(self.browser))

    def chain(self, name):
        """Its path, and its steps."""
        path = f"/api/chains/{self.stored.ids[name]}"
        return path, [TaskHandle(self, step["id"]) for step in self.call("GET", path)["steps"]]


@pytest.fixture(scope="module", params=releases_with("folders.tar.xz"))
def old(request, tmp_path_factory, machine_env):
    root, home = tmp_path_factory.mktemp("old").resolve(), tmp_path_factory.mktemp("home")
    with ExitStack() as stack:
        model = stack.enter_context(ScriptedModel())
        with scratch_environment(home, machine_env):
            os.environ.update(client_env(model.url, home))
            instance = Upgraded(StoredFolders(RELEASES / request.param, root), home)
            stack.callback(instance.clean_up)
            instance.upgrade()
        yield instance


def landings(task):
    return [(each["additions"], each["deletions"]) for each in task.get("landings")["landings"]]


def files_on_main(repo):
    return set(repo.git("ls-tree", "--name-only", "main").split())


def commits_on_main(repo):
    return int(repo.git("rev-list", "--first-parent", "--count", "main"))


def test_the_folders_open_whole(old):
    for path, answer in old.stored.answers.items():
        assert old.first_answers[path].status_code == 200, path
        assert_holds(old.first_answers[path].json(), answer, path)


def test_queued_landings_land_once_and_in_order(old):
    old.gate.open()
    entries = [old.entry(f"{name} entry").ended("landed") for name in ("checking", "waiting")]
    assert [landings(TaskHandle(old, each["taskId"])) for each in entries] == [[(1, 0)]] * 2
    repo = old.repo("queued")
    assert (files_on_main(repo), commits_on_main(repo)) == ({"README.md", "a", "b"}, 3)
    assert (repo.git("diff", "--name-only", "main^", "main"), repo.status()) == ("b", "")
    wait_for(lambda: len(repo.git("worktree", "list").splitlines()) == 3, "the checks to go")


def test_a_failed_landing_is_retried(old):
    failed, repo = old.entry("failed entry"), old.repo("failed")
    assert failed["failure"]["code"] == "check_failed"
    repo.commit({"fixed": ""})
    entry(old, failed.post("retry")).ended("landed")
    assert repo.read("a") == "one\n"


@pytest.mark.parametrize("style", ["merge", "squash"])
def test_the_rest_of_a_chain_lands(old, style):
    (chain, steps), repo = old.chain(f"{style} chain"), old.repo(f"{style}-chain")
    for step, name in zip(steps[1:], "bc", strict=True):
        assert step.changed == {name: "added", "shared": "modified"}
    old.call("POST", f"{chain}/merge", {"through": steps[1].id})
    assert (repo.read("shared"), steps[2].changed) == ("b\n", {"c": "added", "shared": "modified"})
    assert old.call("POST", f"{chain}/merge", {})["state"] == "over"
    assert [landings(step) for step in steps] == [[(2, 0)], [(2, 1)], [(2, 1)]]
    assert files_on_main(repo) == {"README.md", "a", "b", "c", "shared"}
    assert (repo.read("shared"), commits_on_main(repo), repo.status()) == ("c\n", 4, "")
    assert bool(repo.git("rev-list", "--merges", "main")) == (style == "merge")


def test_a_chains_pull_request_lands_both_steps(old):
    chain, steps = old.chain("pull request chain")
    assert old.call("POST", f"{chain}/pull-request/merge", {})["state"] == "over"
    assert [(step["status"], landings(step)) for step in steps] == [("done", [(1, 0)])] * 2
    assert files_on_main(old.repo("origin.git")) >= {"a", "b"}
    assert len(old.github.state["pulls"]) == 2


def test_a_pull_request_that_is_merged_on_the_site_is_recorded(old):
    old.github.merge_on_the_site("squash")
    task = old.task("pull request").post("pull-request/refresh")
    assert (task["status"], landings(task), task.changed) == ("done", [(1, 0)], {})
    assert task.get("pull-request")["pullRequest"]["state"] == "merged"


def test_an_accepted_review_merges(old):
    review = old.review("accepted").do("merge", idempotencyKey="new")  # the usual keys are stored
    assert (review["applicability"], review.task["status"]) == ("landed", "done")
    assert old.repo("accepted").read("plan.md") == "# The plan\n"


@pytest.mark.parametrize("name", ["pending", "document"])
def test_a_pending_review_holds_its_task_until_accepted(old, name):
    review = old.review(name)
    assert review.task.refusal("merge")["code"] == "review_required"
    review.do("accept", idempotencyKey="new").task.merge_as_shown()
    assert old.repo(name).read("plan.md") == "# The plan\n"


def test_a_sync_completes(old):
    task, repo = old.task("sync"), old.repo("sync")
    assert "<<<<<<<" in task.worktree.read("README.md")
    task.worktree.write({"README.md": "both\n"})
    assert task.post("sync").changed == {"README.md": "modified"}
    assert task.worktree.tip("HEAD^2") == repo.tip()
    task.merge_as_shown()
    assert (repo.read("README.md"), repo.read("other")) == ("both\n", "theirs\n")


def test_work_since_a_squash_lands_alone(old):
    task, repo = old.task("squashed"), old.repo("squashed")
    assert task.changed == {"a": "modified"}
    assert landings(task.merge_as_shown()) == [(2, 0), (1, 1)]
    assert (repo.read("a"), commits_on_main(repo)) == ("two\n", 3)


def test_a_card_is_answered_and_the_queued_message_runs(old):
    task = old.task("card")
    task.post("answer", text="Blue", questionId=task.asking()["id"])
    wait_for(lambda: task.outcomes == ["interrupted", "ok", "ok"], "both turns")
    assert (task.worktree.read("queued"), task["queued"]) == ("ran\n", 0)
    assert [each["card"]["state"] for each in task.messages("card")] == ["answered"]
    [file] = task.messages("user")[-1]["attachments"]
    assert old.request("GET", f"{task.path}/attachments/{file['id']}").content == b"Notes"


def test_a_service_comes_back(old):
    port = old.task("service").service(state="running", listening=True)["port"]
    assert httpx.get(f"http://127.0.0.1:{port}/page", trust_env=False).text == "served\n"


def assert_has_every_kind_of_file(task):
    worktree = task.worktree
    assert worktree.git("log", "-1", "--format=%s") == "Ignore"
    assert worktree.status().splitlines() == ["M  README.md", "?? new"]
    texts = [worktree.read(name) for name in ("README.md", "new", "ignored")]
    assert texts == ["staged\n", "new\n", "kept\n"]
    assert task.send("@say Back").settled().outcomes == ["ok", "ok"]


def test_a_trashed_project_is_restored(old):
    old.call("POST", f"/api/projects/{old.stored.ids['trashed project']}/restore")
    assert_has_every_kind_of_file(old.task("task of trashed project"))


def test_a_trashed_task_is_restored(old):
    assert_has_every_kind_of_file(old.task("trashed task").post("restore"))


def test_a_reclaimed_worktree_is_checked_out_again(old):
    task = old.task("reclaimed")
    assert task["worktree"] is None
    assert task.send("@write b two").settled().changed == {"a": "added", "b": "added"}


def test_a_rewind_reaches_old_checkpoints(old):
    task = old.task("checkpoints")
    assert (task.rewind(1).changed, task.worktree.read("a")) == ({"a": "added"}, "one\n")
    assert task.undo().worktree.read("b") == "two\n"
    assert task.rewind(1, before=True).changed == {}


def test_viewed_marks_stay_and_comments_are_sent(old):
    task = old.task("marks")
    page = old.browser.get(f"/tasks/{task.id}/files").text
    assert (page.count("Mark as not viewed"), page.count("Mark as viewed")) == (1, 1)
    assert old.as_a_browser(old.browser)(f"/tasks/{task.id}/comments/send", "").is_success
    sent = task.settled().texts("user")[-1]
    assert "unread:1" in sent
    assert "Why one?" in sent


def test_new_work_lands_beside_the_old(old):
    body = {"title": "New", "description": "@write newer one"}
    made = old.call("POST", f"/api/projects/{old.stored.ids['app']}/tasks", body)
    TaskHandle(old, made["id"]).send().settled().merge_as_shown()
    assert old.repo("app").read("newer") == "one\n"
