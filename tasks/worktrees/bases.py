"""Where a task's base stands, and which of the task's commits it already holds."""

from dataclasses import dataclass, replace
from pathlib import Path

from orchestrator.core import commits, git, repository
from orchestrator.core.errors import Refusal
from projects import inspection
from tasks import transcript
from tasks.models import Landing, LandingState, Role, Task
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

    @property
    def target(self) -> str:
        return self.upstream if self.by_pull_request and self.upstream else self.local

    @property
    def tips(self) -> list[str]:
        """Whatever these hold is not the task's to land."""
        tips = (self.target, self.upstream, self.squashed)
        return list(dict.fromkeys(filter(None, tips)))

    def freshest(self) -> tuple[str, bool]:
        """Whichever of local and upstream contains the other. And whether neither does."""
        if not self.upstream or repository.is_ancestor(self.folder, self.upstream, self.local):
            return self.local, False
        if repository.is_ancestor(self.folder, self.local, self.upstream):
            return self.upstream, False
        return self.target, True

    def fork_point(self, head: str) -> str:
        """What the task's changes are measured from: a commit or, if there are two such, a tree."""
        found = git.run(
            self.folder, "merge-base", "--all", head, *self.tips, accept=(0, 1)
        ).text.split()
        if not found:
            raise Refusal(
                "unrelated_history", "This task's branch shares no history with its base any more."
            )
        return repository.merged_tree(self.folder, *found[:2])[0] if found[1:] else found[0]

    def lacks_squash(self, head: str) -> bool:
        """Whether git, merging the base and `head`, would take squashed work for new."""
        return bool(
            self.squashed_as and not repository.is_ancestor(self.folder, self.squashed_as, head)
        )

    def for_merging(self, tip: str, head: str) -> str:
        """`tip`, or a throwaway commit with its files that also descends from the squashed work."""
        if not self.squashed or not self.lacks_squash(head):
            return tip
        return commits.bookkeeping(self.folder, f"{tip}^{{tree}}", [tip, self.squashed], "Squashed")


def of(task: Task) -> Base:
    folder = task.project.folder
    local = _local_tip(task)
    followed = remote.upstream_of(folder, task.base_branch or task.project.base_branch)
    upstream = repository.resolve(folder, followed.ref_here) if followed else None
    plain = Base(folder, local, upstream, task.project.lands_by_pull_request)
    last = task.landings.filter(state=LandingState.LANDED).last()
    if not last or _holds(plain, last.head):
        return plain
    head = repository.resolve(folder, f"{last.head}^{{commit}}")
    landed_as = last.commit if _holds(plain, last.commit) else _rewritten(plain, last)
    return replace(plain, squashed=head, squashed_as=landed_as) if landed_as else plain


def _rewritten(base: Base, landing: Landing) -> str | None:
    """The base's commit with the same patch, as after an amend or `git pull --rebase`."""
    for commit in (landing.commit, landing.head):
        span = (f"{commit}...{base.target}", f"^{commit}^", "--")
        options = ("--cherry-mark", "--right-only", "--no-merges")
        marked = git.run(base.folder, "rev-list", *options, *span, accept=git.ANY_STATUS).text
        if same := [line[1:] for line in marked.split() if line.startswith("=")]:
            return same[0]
    return None


def _holds(base: Base, commit: str) -> bool:
    exists = repository.resolve(base.folder, f"{commit}^{{commit}}")
    return bool(exists) and repository.count_commits(base.folder, commit, "--not", *base.tips) == 0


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
    access.save(task, base_branch=project.base_branch)
    return tip
