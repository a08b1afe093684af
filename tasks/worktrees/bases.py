"""Where a task's base stands, and which of the task's commits it already holds."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from orchestrator.core import commits, git, repository, trees
from orchestrator.core.errors import Refusal
from projects import inspection
from tasks import transcript
from tasks.models import LandingState, Role, Task
from tasks.worktrees import access, remote


@dataclass(frozen=True)
class Base:
    folder: Path
    local: str
    upstream: str | None
    by_pull_request: bool
    # A squash puts the task's work on the base without its commits. This is the last such commit.
    squashed: str | None = None
    squashed_as: str | None = None
    stacked_on: str | None = None

    @property
    def target(self) -> str:
        return self.upstream if self.by_pull_request and self.upstream else self.local

    @property
    def pin(self) -> str:
        """What the task's work is judged against."""
        return self.stacked_on or self.target

    @property
    def tips(self) -> list[str]:
        """Whatever these hold is not the task's to land."""
        tips = (self.target, self.upstream, self.squashed, self.stacked_on)
        return list(dict.fromkeys(filter(None, tips)))

    @property
    def to_catch_up_with(self) -> str:
        return self.target if self.by_pull_request else self.freshest()[0]

    def freshest(self) -> tuple[str, bool]:
        """Whichever of local and upstream contains the other. And whether neither does."""
        if not self.upstream or repository.is_ancestor(self.folder, self.upstream, self.local):
            return self.local, False
        if repository.is_ancestor(self.folder, self.local, self.upstream):
            return self.upstream, False
        return self.target, True

    def start_of(self, head: str, worktree: Path | None) -> str:
        """As `fork_point`, but during a sync the base's changes are already in the files."""
        for incoming in repository.merge_heads(worktree)[:1] if worktree else ():
            if not repository.count_commits(
                self.folder, "--no-merges", incoming, "--not", *self.tips
            ):
                return incoming
        return self.fork_point(head)

    def fork_point(self, head: str) -> str:
        """What the task's changes are measured from: a commit or, if there are two such, a tree."""
        found = git.run(
            self.folder, "merge-base", "--all", head, *self.tips, accept=(0, 1)
        ).text.split()
        if not found:
            message = "This task's branch shares no history with its base any more."
            if (repository.common_dir(self.folder) / "shallow").exists():
                message += " The clone is shallow: run `git fetch --unshallow` in it."
            raise Refusal("unrelated_history", message)
        start, *others = found
        if not others:
            return start
        found.sort(key=lambda each: repository.is_ancestor(self.folder, each, self.target))
        # Or git would merge the squashed work anew, against whatever has become of it since.
        start, *others = (
            each if self.lacks_squash(each) else self._grafted(each) for each in found
        )
        for other in others:
            tree, conflicts = repository.merged_tree(self.folder, start, other)
            if conflicts:
                # Markers are in no commit. Such a file is measured from the work below the task.
                undone = trees.differences(self.folder, tree, start)
                entries = {path: undone[path].new for path in undone.keys() & set(conflicts)}
                tree = trees.with_entries(self.folder, tree, entries)
            start = commits.bookkeeping(self.folder, tree, [start, other], "Both")
        return tree

    def lacks_squash(self, head: str) -> bool:
        """Whether git, merging the base and `head`, would take squashed work for new."""
        return bool(
            self.squashed_as and not repository.is_ancestor(self.folder, self.squashed_as, head)
        )

    def for_merging(self, tip: str, head: str) -> str:
        """`tip`, or a throwaway commit with its files that also descends from the squashed work."""
        return self._grafted(tip) if self.lacks_squash(head) else tip

    def _grafted(self, tip: str) -> str:
        if not self.squashed:
            return tip
        return commits.bookkeeping(self.folder, f"{tip}^{{tree}}", [tip, self.squashed], "Squashed")


def of(task: Task) -> Base:
    folder = task.project.folder
    local, upstream = _tips(task)
    plain = Base(folder, local, upstream, task.project.lands_by_pull_request)
    base = replace(plain, stacked_on=task.stack_base or None)
    last = task.landings.filter(state=LandingState.LANDED).last()
    if not last and task.inherited_landing:
        # It is this task's to land along, until the very target has it.
        last, plain = task.inherited_landing, replace(plain, local=plain.target, upstream=None)
    if not last or _holds(plain, last.head):
        return base
    head = repository.resolve(folder, f"{last.head}^{{commit}}")
    landed_as = (
        last.commit
        if _holds(plain, last.commit)
        else same_patch(folder, last.commit, plain.target)
        or same_patch(folder, last.head, plain.target)
    )
    return replace(base, squashed=head, squashed_as=landed_as) if landed_as else base


def same_patch(folder: Path, commit: str, tip: str) -> str | None:
    """The commit under `tip` with that one's patch, as after an amend or `git pull --rebase`."""
    asked = ("--cherry-mark", "--right-only", "--no-merges", f"{commit}...{tip}", f"^{commit}^")
    marked = git.run(folder, "rev-list", *asked, "--", accept=git.ANY_STATUS).text.split()
    return next((line[1:] for line in marked if line.startswith("=")), None)


def _holds(base: Base, commit: str) -> bool:
    exists = repository.resolve(base.folder, f"{commit}^{{commit}}")
    return bool(exists) and repository.count_commits(base.folder, commit, "--not", *base.tips) == 0


def _tips(task: Task) -> tuple[str, str | None]:
    folder, base = task.project.folder, task.project.base_branch
    if (folder / ".git").exists():
        with suppress(git.GitError):
            local, upstream = remote.tips(folder, task.base_branch or base)
            if local:
                return local, upstream
    local = _local_tip(task)  # says what is wrong, or moves the task to another base
    return local, remote.tips(folder, task.base_branch or base)[1]


def _local_tip(task: Task) -> str:
    """A task on its project's base follows the project when that branch is renamed."""
    project = task.project
    try:
        return inspection.base_tip(project, task.base_branch or project.base_branch)
    except Refusal as refusal:
        if task.has_own_base and refusal.code == "no_base_branch":
            message = f"{task.base_branch} no longer exists. Edit the task to choose another base."
            raise Refusal(refusal.code, message) from None
        tip = inspection.base_tip(project, project.base_branch)
    news = f"{task.base_branch} no longer exists, so this task now lands on {project.base_branch}."
    transcript.add(task, Role.NOTICE, news)
    access.advance_epoch(task)
    access.save(task, base_branch=project.base_branch)
    return tip
