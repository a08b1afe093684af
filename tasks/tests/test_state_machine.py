"""Random histories of two tasks and their person, on a real repository."""

import itertools

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from tests.support.repos import Repo

which = st.integers(0, 1)
names = st.sampled_from(["shared.txt", "dir/é b.txt", "staged.txt", "new.txt", "untracked.txt"])
OWN_EDITS = {
    "staged.txt": "staged\r\n",
    "unstaged.txt": "unstaged",
    "untracked.txt": "mine",
    ".env": "KEY=1",
}
REFUSALS = {
    "checkout_in_the_way",
    "conflict_markers",
    "merge_conflict",
    "no_sync",
    "nothing_to_merge",
    "worktree_busy",
}


class Workspace(RuleBasedStateMachine):
    def __init__(self, api, folder, succeeded):
        super().__init__()
        self.api, self.succeeded, self.numbers = api, succeeded, itertools.count()
        files = dict.fromkeys(["shared.txt", "staged.txt", "unstaged.txt"], "first\n")
        self.repo = Repo.create(folder, files=files | {".gitignore": ".env\n"})
        self.repo.write(OWN_EDITS)
        self.repo.git("add", "staged.txt")
        self.status = self.repo.status()
        self.blobs, self.trashed = set(), {}

    @initialize(style=st.sampled_from(["merge", "squash"]))
    def begin(self, style):
        self.project = self.api.add_project(self.repo, mergeStyle=style)
        self.tasks = [self.project.run() for _ in range(2)]
        for index in range(2):
            self.turn(index, "shared.txt", commits=False)

    def task(self, index):
        """Restored first, if it is in the trash."""
        task = self.tasks[index]
        if index in self.trashed:
            assert task.post("restore").worktree.state() == self.trashed.pop(index)
            self.succeeded.add("restore")
        return task

    def attempt(self, task, route, **body):
        response = self.api.request("POST", f"{task.path}/{route}", body)
        if response.status_code < 300:
            self.succeeded.add(route)
            return True
        assert response.json()["error"]["code"] in REFUSALS, response.text
        return False

    def remember(self, task):
        """The task's work as it stands, which must stay reachable from here on."""
        for name in task.worktree.state()[0].keys() - {".env"}:
            self.blobs.add(task.worktree.git("hash-object", "--", name))

    @rule(index=which, name=names, commits=st.booleans())
    def turn(self, index, name, commits):
        task = self.task(index)
        self.remember(task)  # edits by hand, which the turn may overwrite
        script = f"@run mkdir -p dir; echo work {next(self.numbers)} > '{name}'"
        task.send(script + "; git add -A; git commit -m Work" * commits).settled()
        assert task.outcomes[-1] == "ok"
        self.remember(task)

    @rule(index=which, name=names)
    def edit_by_hand_and_rewind(self, index, name):
        task = self.task(index)
        task.worktree.write({name: f"by hand {next(self.numbers)}\n"})
        self.rewind(index, 0, undoes=False)

    @rule(index=which, turn=st.integers(0, 9), undoes=st.booleans())
    def rewind(self, index, turn, undoes):
        task = self.task(index)
        turns, files, blobs = task.get("turns")["turns"], task.worktree.state()[0], set(self.blobs)
        self.remember(task)
        if not self.attempt(task, "rewind", turnId=turns[turn % len(turns)]["id"]):
            self.blobs = blobs
            assert task.worktree.state()[0] == files
        elif undoes:
            assert task.undo().worktree.state()[0] == files

    @rule(name=st.sampled_from(["shared.txt", "theirs.txt"]))
    def person_commits(self, name):
        self.repo.write({name: f"person {next(self.numbers)}\n"})
        self.repo.git("add", name)
        self.repo.git("commit", "-m", "By the person", name)

    @rule(index=which, then=st.sampled_from(["resolve", "abort", "leave"]))
    def sync(self, index, then):
        task = self.task(index)
        self.attempt(task, "sync")
        if (conflicts := task.get("diff")["conflicts"]) and then == "resolve":
            task.worktree.write(dict.fromkeys(conflicts, f"resolved {next(self.numbers)}\n"))
            assert self.attempt(task, "sync")
            self.remember(task)
        elif then == "abort":
            self.attempt(task, "sync/abort")

    @rule(index=which)
    def land(self, index):
        task = self.task(index)
        shown, before = task.get("diff"), self.repo.tip()
        if not self.attempt(task, "merge", tree=shown["tree"], base=shown["base"]):
            assert self.repo.tip() == before
            return
        landed = self.repo.git("diff", "--name-only", "--no-renames", "-z", before, "main").split(
            "\0"
        )[:-1]
        assert set(landed) <= {
            file[key] for file in shown["files"] for key in ("path", "oldPath") if key in file
        }
        assert task.changed == {}

    @rule(index=which)
    def delete(self, index):
        task = self.task(index)
        self.remember(task)
        self.trashed[index] = task.worktree.state()
        task.delete()
        self.repo.git("gc", "--quiet", "--prune=now")

    @invariant()
    def the_persons_own_edits_never_change(self):
        assert {
            name: (self.repo.path / name).read_bytes().decode() for name in OWN_EDITS
        } == OWN_EDITS
        assert self.repo.status() == self.status

    @invariant()
    def all_task_work_stays_reachable(self):
        reachable = self.repo.git(
            "rev-list", "--objects", "--no-object-names", "--glob=refs/*"
        ).split()
        assert self.blobs <= set(reachable)


def test_no_history_loses_work_or_touches_the_persons_edits(api, worker, tmp_path):
    folders, succeeded = (tmp_path / str(number) for number in itertools.count()), set()
    # One fixed history, so that the invariants are sure to be put to work.
    known = Workspace(api, next(folders), succeeded)
    for step, *arguments in [
        (known.begin, "squash"),
        (known.land, 0),
        (known.sync, 1, "resolve"),
        (known.delete, 1),
        (known.rewind, 1, 0, True),
    ]:
        step(*arguments)
        known.the_persons_own_edits_never_change()
        known.all_task_work_stays_reachable()
    assert succeeded >= {"merge", "sync", "rewind", "restore"}
    quick = settings(
        max_examples=3,
        stateful_step_count=16,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(lambda: Workspace(api, next(folders), succeeded), settings=quick)
