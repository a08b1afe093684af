"""Every route by which work lands, driven from outside: over HTTP, and with git.

A `Route` says what is landed and how to ask. A `Scene` is a repository with work that is ready for
one route, and that the person has been shown.
"""

from collections.abc import Callable
from dataclasses import dataclass

from tests.support.chains import ChainHandle, writes
from tests.support.github import StandInGitHub
from tests.support.landing_queue import Gate, entry
from tests.support.repos import Origin, Repo
from tests.support.reviews import Review, offer
from tests.support.waiting import wait_for

# An answer is an error code, or one of these.
OK = "ok"  # it landed; or, by a route that only publishes, the pull request is open
QUEUED = "queued"
LEFT_OUT = "left out"  # "land all accepted" refused it. The page has no documented codes.
PASSED_OVER = "passed over"  # "land all accepted" did not count it as accepted

WORK = ("a", "b")  # the files that a task adds, or a chain's two steps


def answer_of(response):
    assert response.status_code in (200, 409), response.text
    return OK if response.status_code == 200 else response.json()["error"]["code"]


def posts(action):
    """Asks the task or the chain, and names the diff that was shown."""

    def ask(scene):
        response = scene.api.request("POST", f"{scene.subject.path}/{action}", scene.shown)
        if action == "land" and response.status_code == 202:
            scene.entry = entry(scene.api, response.json())
            return QUEUED
        return answer_of(response)

    return ask


def presses_merge(scene):
    review = scene.review_of(scene.top)
    return answer_of(review.send(review.body("merge")))


def presses_land_all_accepted(scene):
    response = scene.browser(f"/projects/{scene.project.id}/queue", "{}")
    queued = scene.api.call("GET", f"{scene.project.path}/landing-queue")["queued"]
    assert response.status_code in (204, 409), response.text
    if response.status_code == 409:
        assert (scene.top["title"] in response.text, queued) == (True, [])
        return LEFT_OUT
    if not queued:
        return PASSED_OVER
    scene.entry = entry(scene.api, *queued)
    return QUEUED


@dataclass(frozen=True)
class Route:
    name: str
    lands: str  # a "task", a "chain", or a task with an accepted "review"
    way: str
    ask: Callable

    @property
    def host(self):
        """Of its own stand-in GitHub."""
        return f"{self.name.replace('_', '-')}.invalid"


# The ways.
MERGE, QUEUE = "merges now", "queues"
OPEN_PR, MERGE_PR, OPEN_AND_MERGE_PR = "opens a pull request", "merges one", "opens and merges one"

ROUTES = [
    Route("task_merge", "task", MERGE, posts("merge")),
    Route("task_land", "task", QUEUE, posts("land")),
    Route("chain_merge", "chain", MERGE, posts("merge")),
    Route("chain_land", "chain", QUEUE, posts("land")),
    Route("review_merge", "review", MERGE, presses_merge),
    Route("all_accepted", "review", QUEUE, presses_land_all_accepted),
    Route("task_pr", "task", OPEN_PR, posts("pull-request")),
    Route("task_pr_merge", "task", MERGE_PR, posts("pull-request/merge")),
    Route("chain_pr", "chain", OPEN_PR, posts("merge")),
    Route("chain_pr_merge", "chain", MERGE_PR, posts("pull-request/merge")),
    Route("review_pr_merge", "review", OPEN_AND_MERGE_PR, presses_merge),
]


class Scene:
    """`browser` posts as a logged-in person. The stand-in GitHub's gh is installed in `gh_home`."""

    def __init__(self, route, api, browser, folder, gh_home, style="merge"):
        self.route, self.api, self.browser, self.folder = route, api, browser, folder
        self.style, self.entry, self.github = style, None, None
        self.repo = Repo.create(folder / "app")
        self.repo.commit({"last": "x\n"}, "The commit that the work is cut from")
        self.base = self.repo  # the repository whose `main` the work lands on
        if route.way not in (MERGE, QUEUE):
            self._add_github(gh_home)
        lands_by = "pull_request" if self.github else "merge"
        self.project = api.add_project(self.repo, landsBy=lands_by, mergeStyle=style)
        self._do_the_work()
        self.look()
        if route.way == MERGE_PR:
            self.subject.post("merge" if route.lands == "chain" else "pull-request", **self.shown)
        if route.way == QUEUE:
            self.check = self.new_gate("check")  # an entry stays queued until this is opened
            self.project.edit(checkCommand=self.check.command)

    def _add_github(self, home):
        self.repo.git("clone", "--bare", ".", "../origin.git")
        self.base = Repo(self.folder / "origin.git")
        self.repo.git("remote", "add", "origin", str(self.base.path))
        self.repo.git("fetch", "origin")
        self.repo.git("branch", "--set-upstream-to=origin/main")
        self.github = StandInGitHub.install(home, Origin(self.base, theirs=None), self.route.host)
        self.github.stand_behind(self.repo)

    def _do_the_work(self):
        if self.route.lands == "chain":
            self.subject = ChainHandle(self.project, *map(writes, WORK)).settled()
            self.tasks = self.subject.tasks
        else:
            self.subject = self.project.run("\n".join(f"@write {name} one" for name in WORK))
            self.tasks = [self.subject]
        self.bottom, self.top = self.tasks[0], self.tasks[-1]
        self.worktree = self.top.worktree
        if self.route.lands == "review":
            # Optional, or its being required would hide what the route itself lets through.
            self.submit(self.top, required=False).do("accept")

    def new_gate(self, name):
        (self.folder / name).mkdir()
        return Gate(self.folder / name)

    def review_of(self, task):
        return Review(task, self.browser) if task.get("reviews")["requests"] else None

    def submit(self, task, **options):
        """Opens the task's code review, or revises it."""
        task.post("reviews", **offer(of=self.review_of(task), **options))
        return Review(task, self.browser)

    # What the person does

    def look(self):
        """Reads the diff. A chain's runs from its bottom step's base to its top step's tree."""
        diffs = [task.get("diff") for task in self.tasks]
        self.shown = {"base": diffs[0]["base"], "tree": diffs[-1]["tree"]}

    def share_main(self):
        if self.github:
            self.repo.git("push", "--force", "origin", "main")

    def ask(self):
        return self.route.ask(self)

    def finish(self, answer):
        """The last answer: an entry of the queue is let through its check, to its end."""
        if answer != QUEUED:
            return answer
        self.check.open()
        wait_for(lambda: self.entry["state"] != "queued", "the entry to end")
        return OK if self.entry["state"] == "landed" else self.entry["failure"]["code"]

    # What came of it

    def outside(self):
        """All that a refusal must leave as it is."""
        seen = {"main": self.base.tip("main"), "checkout": self.repo.state()}
        if self.github:
            seen["remote"] = self.base.git("for-each-ref", "refs/heads")
            seen["pulls"] = [(pull["state"], pull.get("auto")) for pull in self.pulls]
        return seen

    @property
    def pulls(self):
        return self.github.state["pulls"]

    def assert_not_landed(self):
        for task in self.tasks:
            row = self.api.call("GET", task.path)
            assert (row["status"] == "done", row["mergedAt"]) == (False, None)
            assert (task.get("landings")["landings"], self._receipts(task)) == ([], [])
        assert all((self.worktree.path / name).exists() for name in WORK)

    def assert_published(self, before):
        """One pull request holds just what was shown, and the base is still at `before`."""
        [pull] = self.pulls
        head, row = self.base.tip(self.top["branch"]), self.top.get("pull-request")["pullRequest"]
        assert (pull["state"], pull["baseRefName"], pull["headRefOid"]) == ("OPEN", "main", head)
        assert (row["url"], row["head"]) == (pull["url"], head)
        assert self.base.tip(f"{head}^{{tree}}") == self.shown["tree"]
        assert self.base.tip("main") == before
        self.assert_not_landed()

    def merge_on_github(self):
        self.github.merge_on_the_site(self.style)
        self.top.post("pull-request/refresh")

    def assert_landed_once(self, before):
        """The base has gained one commit on `before`, as shown, and every row says so."""
        commit, *parents = self.base.git("rev-list", "--parents", "-1", "main").split()
        merged = [self.repo.tip(self.top["branch"])] if self.style == "merge" else []
        assert parents == [before, *merged]
        assert self.base.tip("main^{tree}") == self.shown["tree"]
        assert self.repo.status() == ""
        for task in self.tasks:
            landings = task.get("landings")["landings"]
            assert [(each["commit"], each["additions"]) for each in landings] == [
                (commit, len(WORK) // len(self.tasks))
            ]
            assert (task["status"], bool(task["mergedAt"])) == ("done", True)
            if review := self.review_of(task):
                assert (review["applicability"], self._receipts(task)) == ("landed", [commit])
                assert "pending" not in [action["state"] for action in review.actions]
        if self.route.lands == "chain":
            assert self.subject.of_steps("stepState") == ["landed"] * len(self.tasks)
            assert self.subject["state"] == "over"
        if self.route.way == QUEUE:
            queue = self.api.call("GET", f"{self.project.path}/landing-queue")
            assert (self.entry["state"], queue) == ("landed", {"queued": [], "failed": []})
        if self.github:
            assert [pull["state"] for pull in self.pulls] == ["MERGED"]
            assert self.repo.tip() == before  # the person's own branch is theirs to pull

    def _receipts(self, task):
        """The commits that its reviews say they landed as."""
        return [
            receipt["evidence"]["resultCommitSha"]
            for revision in task.get("reviews")["history"]
            for receipt in revision["receipts"]
            if receipt["kind"] == "landed"
        ]
