"""A person, two tasks and a chain on a real repository, as a state machine."""

import itertools
import re
import subprocess
import sys

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from chains import advancing
from chains.models import Chain
from landing.models import Landing, LandingRequest, LandingState
from reviews.models import Action, ActionState
from tasks.models import Turn
from tests.support.chains import ChainHandle, complete
from tests.support.repos import Repo
from tests.support.reviews import offer
from tests.support.waiting import wait_for

lone, steps, anyone = st.integers(0, 1), st.integers(2, 3), st.integers(0, 3)
names = st.sampled_from(["shared.txt", "dir/é b.txt", "staged.txt", "new.txt", "untracked.txt"])
OWN_EDITS = {
    "staged.txt": "staged\r\n",
    "unstaged.txt": "unstaged",
    "untracked.txt": "mine",
    ".env": "KEY=1",
}
# Any other refusal, such as a git command that failed, is a fault.
REFUSALS = set(
    """chain_step checkout_in_the_way conflict_markers conflict_unresolved fix_left_behind fix_open
    invalid_transition merge_commit merge_conflict merge_dirty_checkout merge_failed
    no_checkpoint no_sync not_found not_paused
    nothing_to_merge nothing_to_review orphaned_stack restack_conflict restacked review_required
    source_changed stack_broken tree_changed unsaved_work version_conflict worktree_busy
    not_started step_not_started""".split()  # noqa: SIM905
)


def lines_in(repo, *revisions):
    """Each line that an agent or the person wrote, in any object that these reach."""
    objects = repo.git("rev-list", "--objects", "--no-object-names", *revisions)
    asked = {"input": objects.encode(), "cwd": repo.path}
    content = subprocess.check_output(["git", "cat-file", "--batch"], **asked)
    return {each.decode() for each in re.findall(rb"line \d+;", content)}


class History(RuleBasedStateMachine):
    def __init__(self, api, browser, review_of, folder, succeeded):
        super().__init__()
        self.api, self.review_of, self.succeeded = api, review_of, succeeded
        self.browser, self.numbers = browser, itertools.count()
        files = dict.fromkeys(["shared.txt", "staged.txt", "unstaged.txt", "lock"], "first\n")
        self.repo = Repo.create(folder / "app", files=files | {".gitignore": ".env\n"})
        self.repo.write({"lock": "stashed\n"})
        self.repo.git("stash")
        self.repo.write(OWN_EDITS)
        self.repo.git("add", "staged.txt")
        self.other = Repo.create(folder / "other")
        self.checkout, self.tip = self.state_of_checkout(), self.repo.tip()
        self.written, self.may_be_on_base = set(), set()
        self.trashed, self.shown, self.tasks = {}, {}, []

    @initialize(style=st.sampled_from(["merge", "squash"]), check=st.sampled_from(["", "true"]))
    def begin(self, style, check):
        setup = "pwd > lock; ln -s /nowhere link"
        options = {"mergeStyle": style, "setupCommand": setup, "checkCommand": check}
        self.project = self.api.add_project(self.repo, checkAfterTurn=True, **options)
        self.elsewhere = self.api.add_project(self.other)
        self.tasks = [self.project.run(self.script("shared.txt")) for _ in range(2)]
        scripts = (f"{self.script(name)}\n{complete()}" for name in ("shared.txt", "new.txt"))
        self.chain = ChainHandle(self.project, *scripts).settled()
        self.tasks += self.chain.tasks

    # What the rules share

    def line(self):
        return f"line {next(self.numbers)};"

    def script(self, name):
        self.written.add(line := self.line())
        return f"@run mkdir -p dir; echo '{line}' >> '{name}'"

    def settle(self):
        """No task is stuck: whatever an action has set off comes to an end by itself."""

        def is_quiet():
            chain = Chain.objects.get(pk=self.chain.id)
            return not (
                self.api.chain_state(chain.pk) == "running"
                or advancing._next_move(chain, chain.stack())
                or LandingRequest.objects.queued().exists()
                or Turn.objects.live().exists()
                or Landing.objects.exclude(state__in=[LandingState.LANDED, LandingState.FAILED])
                or Action.objects.filter(state=ActionState.PENDING).exists()
            )

        wait_for(lambda: is_quiet() and is_quiet(), "everything to come to rest")

    def task(self, index):
        """Restored first, if it is in the trash."""
        task = self.tasks[index]
        if index in self.trashed:
            assert self.files_of(task.post("restore")) == self.trashed.pop(index)
            self.succeeded.add("restore")
            self.settle()
        return task

    def files_of(self, task):
        return task.worktree.state() if task["worktree"] else None

    def attempt(self, subject, route, **body):
        """Returns the refusal's code, or nothing."""
        response = self.api.request("POST", f"{subject.path}/{route}", body)
        return self.outcome(response, ("chain " if subject is self.chain else "") + route)

    def outcome(self, response, name):
        code = response.json()["error"]["code"] if response.status_code >= 300 else None
        assert code is None or code in REFUSALS, response.text
        self.succeeded.update([name] * (code is None))
        self.settle()
        return code

    def resolve(self, task):
        """Keeps both sides."""
        for name in task.get("diff")["needsChoice"]:
            task.post("sync/choose", path=name, side="task")
        for name, content in task.worktree.state()[0].items():
            if b"<<<<<<<" in content:
                task.worktree.write({name: re.sub(rb"(?m)^[<=>]{7}.*\n", b"", content)})

    def account_for_landing(self, shown):
        """If the base has moved, it has gained all of `shown` and nothing else."""
        if (tip := self.repo.tip()) == self.tip:
            return
        patch = self.repo.git("diff", "--no-renames", shown["base"], shown["tree"])
        self.may_be_on_base |= (added := set(re.findall(r"(?m)^\+(line \d+;)", patch)))
        listing = ("diff", "--name-only", "--no-renames", "-z")
        paths = self.repo.git(*listing, shown["base"], shown["tree"]).split("\0")
        assert set(self.repo.git(*listing, self.tip, tip).split("\0")) <= set(paths)
        assert added <= lines_in(self.repo, "main^{tree}")
        self.tip = tip
        self.succeeded.add("landed")

    # The person's actions

    @rule(index=anyone, name=names, commits=st.booleans())
    def send(self, index, name, commits):
        script = self.script(name) + "; git add -A; git commit -m Work" * commits
        task = self.task(index).send(script + f"\n{complete()}" * (index > 1)).settled()
        assert task.outcomes[-1] == "ok"
        self.settle()

    @rule(index=anyone, name=names)
    def stop(self, index, name):
        script, task = self.script(name), self.task(index)
        task.send(f"{script}; touch ~/.cache/reached; sleep 300")
        wait_for((reached := self.repo.path.home() / ".cache/reached").exists, "the agent to write")
        reached.unlink()
        assert task.post("stop").settled().outcomes[-1] == "stopped"
        self.succeeded.add("stop")
        self.settle()

    @rule(index=anyone, then=st.sampled_from(["resolve", "abort", "leave"]))
    def sync(self, index, then):
        self.attempt(task := self.task(index), "sync")
        if then == "resolve" and task.get("diff")["conflicts"]:
            self.resolve(task)
            assert self.attempt(task, "sync") is None
        elif then == "abort":
            self.attempt(task, "sync/abort")

    @rule(index=anyone)
    def read(self, index):
        self.shown[index] = self.task(index).get("diff")

    @rule(index=anyone, route=st.sampled_from(["merge", "land"]), reads_again=st.booleans())
    def land(self, index, route, reads_again):
        self.try_to_land(index, route, reads_again)

    def try_to_land(self, index, route, reads_again):
        if reads_again or index not in self.shown:
            self.read(index)
        shown, task = self.shown[index], self.task(index)
        code = self.attempt(task, route, tree=shown["tree"], base=shown["base"])
        assert code is None or self.repo.tip() == self.tip
        self.account_for_landing(shown)
        if route == "merge" and code is None:
            assert task.changed == {}
        return code

    @rule(index=anyone, turn=st.integers(0, 9), by_hand=st.booleans(), undoes=st.booleans())
    def rewind(self, index, turn, by_hand, undoes):
        task, line = self.task(index), self.line()
        if not task["worktree"]:
            return
        if by_hand:
            task.worktree.write({"by hand.txt": f"{line}\n"})
        turns, files = task.get("turns")["turns"], task.worktree.state()[0]
        if self.attempt(task, "rewind", turnId=turns[turn % len(turns)]["id"]):
            assert task.worktree.state()[0] == files
            return
        self.written.update([line] * by_hand)
        if undoes:
            assert task.undo().worktree.state()[0] == files

    @rule(index=anyone)
    def delete(self, index):
        self.trashed[index] = self.files_of(task := self.task(index))
        self.set_reviews_aside(task)
        task.delete()
        self.settle()
        self.repo.git("gc", "--quiet", "--prune=now")

    @rule(index=anyone)
    def reclaim(self, index):
        self.attempt(self.task(index), "reclaim")

    @rule(index=lone)
    def move_away_and_back(self, index):
        self.set_reviews_aside(task := self.task(index))
        for project in (self.elsewhere, self.project):
            assert self.attempt(task, "move", projectId=project.id, giveUpCheckout=True) is None
            task.send(self.script("new.txt")).settled()

    @rule(index=lone, verb=st.sampled_from(["accept", "request_changes", "waive", "merge"]))
    def review(self, index, verb):
        task = self.task(index)
        review, has_one = self.review_of(task), task.get("reviews")["requests"]
        if self.attempt(task, "reviews", **offer(of=review if has_one else None)):
            return
        shown = task.get("diff")
        for action in ["accept", "merge"] if verb == "merge" else [verb]:
            self.outcome(review.send(review.body(action)), f"review {action}")
        task.settled()
        self.account_for_landing(shown)

    def set_reviews_aside(self, task):
        if (
            task.get("reviews")["requests"]
            and (review := self.review_of(task))["state"] != "waived"
        ):
            self.outcome(review.send(review.body("waive")), "review waive")

    @rule(route=st.sampled_from(["continue", "rebase", "restack", "sync"]))
    def tend_the_chain(self, route):
        self.attempt(self.chain, route)

    @rule(index=steps, name=names, in_place=st.booleans())
    def send_a_step_back(self, index, name, in_place):
        task, written = self.task(index), set(self.written)
        feedback = f"Please:\n{self.script(name)}\n{complete()}"
        if self.attempt(
            self.chain, "send-back", taskId=task.id, feedback=feedback, inPlace=in_place
        ):
            self.written = written

    @rule(index=steps, route=st.sampled_from(["merge", "land"]))
    def land_the_chain(self, index, route):
        task = self.task(index)
        page = self.browser.get(f"/chains/{self.chain.id}", {"through": task.id})
        if not (changes := page.context.get("changes")) or page.context["top"].pk != task.id:
            return
        shown = {"tree": changes.tree, "base": changes.base}
        self.attempt(self.chain, route, through=task.id, **shown)
        self.account_for_landing(shown)

    @rule(name=st.sampled_from(["shared.txt", "theirs.txt", "lock"]))
    def person_commits(self, name):
        with (self.repo.path / name).open("a") as file:
            file.write(f"{(line := self.line())}\n")
        self.may_be_on_base.add(line)
        self.repo.git("add", name)
        self.repo.git("commit", "-m", "By the person", name)
        self.tip = self.repo.tip()

    # What always holds

    def state_of_checkout(self):
        edits = {name: (self.repo.path / name).read_bytes() for name in OWN_EDITS}
        git = (("status", "--porcelain", "--branch"), ("stash", "list"), ("config", "--list"))
        return edits, [self.repo.git(*command) for command in git]

    @invariant()
    def the_checkout_is_as_the_person_left_it(self):
        assert self.state_of_checkout() == self.checkout

    @invariant()
    def every_line_that_an_agent_wrote_is_recoverable(self):
        assert self.written <= lines_in(self.repo, "--glob=refs/*") | lines_in(
            self.other, "--glob=refs/*"
        )

    @invariant()
    def the_base_holds_only_what_was_shown_and_landed(self):
        assert self.repo.tip() == self.tip
        assert lines_in(self.repo, "main^{tree}") <= self.may_be_on_base
        assert ("/" in self.repo.read("lock"), self.repo.git("ls-files", "link")) == (False, "")

    def check(self):
        self.the_checkout_is_as_the_person_left_it()
        self.every_line_that_an_agent_wrote_is_recoverable()
        self.the_base_holds_only_what_was_shown_and_landed()

    def no_task_is_stuck(self):
        """From wherever a history has left them, the usual steps land each lone task."""
        for index in range(len(self.tasks)):
            self.send(index, f"last {index}.txt", commits=False)
        for index, task in enumerate(self.tasks[:2]):
            self.set_reviews_aside(task)
            for _ in range(2):  # the first may only complete a sync that was left open
                self.resolve(task)
                self.sync(index, "resolve")
            for name in OWN_EDITS.keys() & task.changed.keys():
                base = self.repo.git("show", f"main:{name}", check=False)
                task.worktree.write({name: f"{base}\n"})
                if not base:
                    (task.worktree.path / name).unlink()
            assert self.try_to_land(index, "merge", reads_again=True) is None
        self.check()

    def teardown(self):
        if self.tasks and not sys.exception():
            self.no_task_is_stuck()
