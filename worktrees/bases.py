"""Where a checkout's base stands, and which of the checkout's commits have already landed."""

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
    # A squash lands work without its commits. `squashed` is the last commit that landed that way,
    # and `squashed_as` is the commit on the base that holds its work.
    squashed: str | None = None
    squashed_as: str | None = None
    stacked_on: str | None = None

    @property
    def target(self) -> str:
        return self.upstream if self.by_pull_request and self.upstream else self.local

    @property
    def pin(self) -> str:
        """The commit to compare the work with: the one that it is stacked on, or the target."""
        return self.stacked_on or self.target

    @property
    def tips(self) -> list[str]:
        """Commits reachable from these are not this checkout's own work."""
        tips = (self.target, self.upstream, self.squashed, self.stacked_on)
        return list(dict.fromkeys(filter(None, tips)))

    @property
    def sync_source(self) -> str:
        return self.target if self.by_pull_request else self.freshest()[0]

    def freshest(self) -> tuple[str, bool]:
        """The newer of local and upstream, and whether they have diverged (then, the target)."""
        if not self.upstream or repository.is_ancestor(self.folder, self.upstream, self.local):
            return self.local, False
        if repository.is_ancestor(self.folder, self.local, self.upstream):
            return self.upstream, False
        return self.target, True

    def start_of(self, head: str, worktree: Path | None) -> str:
        """Like `fork_point`, but during a sync, the incoming commit: the files already have it."""
        for incoming in repository.merge_heads(worktree)[:1] if worktree else ():
            if not repository.count_commits(
                self.folder, "--no-merges", incoming, "--not", *self.tips
            ):
                return incoming
        return self.fork_point(head)

    def fork_point(self, head: str) -> str:
        """Where the diff starts: the merge base or, if there are several, their merged tree."""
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
        # Without the graft, git would merge the squashed work again, against later edits to it.
        start, *others = (
            each if self.lacks_squash(each) else self._grafted(each) for each in found
        )
        for other in others:
            tree, conflicts = repository.merged_tree(self.folder, start, other)
            if conflicts:
                # Keep conflict markers out of the diff's start: use the file as `start` has it.
                undone = trees.differences(self.folder, tree, start)
                entries = {path: undone[path].new for path in undone.keys() & set(conflicts)}
                tree = trees.with_entries(self.folder, tree, entries)
            start = commits.internal(self.folder, tree, [start, other], "Both")
        return tree

    def lacks_squash(self, head: str) -> bool:
        """Whether merging the base and `head` would treat already squashed work as new."""
        return bool(
            self.squashed_as and not repository.is_ancestor(self.folder, self.squashed_as, head)
        )

    def for_merging(self, tip: str, head: str) -> str:
        """`tip`, or a throwaway commit with its files that also descends from the squashed work."""
        return self._grafted(tip) if self.lacks_squash(head) else tip

    def _grafted(self, tip: str) -> str:
        if not self.squashed:
            return tip
        return commits.internal(self.folder, f"{tip}^{{tree}}", [tip, self.squashed], "Squashed")


def read_base(checkout: Checkout) -> Base:
    folder = checkout.project.folder
    plain = Base(folder, *_tips(checkout), checkout.project.lands_by_pull_request)
    base = replace(plain, stacked_on=checkout.stack_base or None)
    head, commit = checkout.landed_head, checkout.landed_commit
    if not head and checkout.inherited_head:
        # Work that it was stacked on counts as landed only once the target branch itself has it.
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
    """A commit in `tip`'s history with `commit`'s patch, as after an amend or a rebase."""
    asked = ("--cherry-mark", "--right-only", "--no-merges", f"{commit}...{tip}", f"^{commit}^")
    marked = git.run(folder, "rev-list", *asked, "--", accept=git.ANY_STATUS).text.split()
    return next((line[1:] for line in marked if line.startswith("=")), None)


def _holds(base: Base, commit: str) -> bool:
    exists = repository.has_commit(base.folder, commit)
    return exists and repository.count_commits(base.folder, commit, "--not", *base.tips) == 0


def _tips(checkout: Checkout) -> tuple[str, str, str | None]:
    """The base's name, local tip and upstream tip. The project's base replaces a missing one."""
    project = checkout.project
    branch = checkout.base_branch or project.base_branch
    if (project.folder / ".git").exists():
        with suppress(git.GitError):
            local, upstream = remote.tips(project, branch)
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
    return branch, local, remote.tips(project, branch)[1]


def follow_new_base(project: Project) -> None:
    followers = project.checkouts.filter(has_own_base=False)
    names = set(followers.values_list("base_branch", flat=True)) - {""}
    gone = names - set(repository.branches(project.folder)) if names else ()
    for checkout in followers.filter(base_branch__in=gone):
        follow_project(checkout)
