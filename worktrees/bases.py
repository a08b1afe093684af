"""Where a task's base stands, and which of the task's commits it already holds."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from orchestrator.core import commits, git, repository, trees
from orchestrator.core.errors import Refusal
from projects import inspection
from projects.models import Project
from worktrees import remote
from worktrees.models import Checkout


@dataclass(frozen=True)
class Base:
    folder: Path
    branch: str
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


def read_base(checkout: Checkout) -> Base:
    folder = checkout.project.folder
    plain = Base(folder, *_tips(checkout), checkout.project.lands_by_pull_request)
    base = replace(plain, stacked_on=checkout.stack_base or None)
    head, commit = checkout.landed_head, checkout.landed_commit
    if not head and checkout.inherited_head:
        # The work below counts as landed only once the very branch that it lands on has it.
        head, commit = checkout.inherited_head, checkout.inherited_commit
        plain = replace(plain, local=plain.target, upstream=None)
    if not head or _holds(plain, head):
        return base
    landed_as = (
        commit
        if _holds(plain, commit)
        else same_patch(folder, commit, plain.target) or same_patch(folder, head, plain.target)
    )
    if not landed_as:
        return base
    squashed = repository.resolve(folder, f"{head}^{{commit}}")
    return replace(base, squashed=squashed, squashed_as=landed_as)


def follow_project(checkout: Checkout) -> None:
    """Store the project's base as the checkout's, if its old base was renamed or deleted."""
    old, new = checkout.base_branch, checkout.project.base_branch
    if checkout.has_own_base or old in ("", new):
        return
    with suppress(Refusal):  # with neither branch there, the diff says so
        if _tips(checkout)[0] == new:
            checkout.notify(f"{old} no longer exists, so this task now lands on {new}.")
            checkout.advance_epoch()
            checkout.update(base_branch=new)


def same_patch(folder: Path, commit: str, tip: str) -> str | None:
    """The commit under `tip` with that one's patch, as after an amend or `git pull --rebase`."""
    asked = ("--cherry-mark", "--right-only", "--no-merges", f"{commit}...{tip}", f"^{commit}^")
    marked = git.run(folder, "rev-list", *asked, "--", accept=git.ANY_STATUS).text.split()
    return next((line[1:] for line in marked if line.startswith("=")), None)


def _holds(base: Base, commit: str) -> bool:
    exists = repository.resolve(base.folder, f"{commit}^{{commit}}")
    return bool(exists) and repository.count_commits(base.folder, commit, "--not", *base.tips) == 0


def _tips(checkout: Checkout) -> tuple[str, str, str | None]:
    """The base's name, and its local and upstream tips. The project's stands in for one gone."""
    project = checkout.project
    branch = checkout.base_branch or project.base_branch
    if (project.folder / ".git").exists():
        with suppress(git.GitError):
            local, upstream = remote.tips(project.folder, branch)
            if local:
                return branch, local, upstream
    try:
        local = inspection.base_tip(project, branch)
    except Refusal as refusal:
        if checkout.has_own_base and refusal.code == "no_base_branch":
            message = f"{branch} no longer exists. Edit the task to choose another base."
            raise Refusal(refusal.code, message) from None
        branch = project.base_branch
        local = inspection.base_tip(project, branch)
    return branch, local, remote.tips(project.folder, branch)[1]


def follow_new_base(project: Project) -> None:
    followers = project.checkouts.filter(has_own_base=False)
    names = set(followers.values_list("base_branch", flat=True)) - {""}
    gone = names - set(repository.branches(project.folder)) if names else ()
    for checkout in followers.filter(base_branch__in=gone):
        follow_project(checkout)
