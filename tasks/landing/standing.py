"""How a task's branch stands against its base, and what is amiss in its worktree."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from orchestrator.core import git, repository
from tasks.landing import checks, sync
from tasks.models import LandingState, Task
from tasks.worktrees import bases, changes, checkout, repair
from tasks.worktrees.changes import Changes


@dataclass(frozen=True)
class Standing:
    work: Changes
    ahead: int
    behind: int
    # Files that one of its commits adds and a later one removes. They land with those commits.
    history_only: list[str]
    must_sync: bool = False  # before a pull request, which would show squashed work as new
    syncing: bool = False
    conflicts: dict[str, bool] = field(default_factory=dict)  # path: whether it still has markers
    drift: str | None = None
    stale_lock: Path | None = None

    @property
    def has_markers(self) -> bool:
        return any(self.conflicts.values())


def of(task: Task) -> Standing | None:
    if not task.branch or not (work := changes.current(task, base := bases.of(task))):
        return None
    folder, tip = base.folder, base.to_catch_up_with
    own_landings = task.landings.filter(state=LandingState.LANDED).values_list("commit", flat=True)
    missing = set(git.run(folder, "rev-list", tip, f"^{work.head}", "--").text.split()) - set(
        own_landings
    )
    ahead = repository.count_commits(folder, "--no-merges", work.head, "--not", *base.tips)
    passing = (
        changes.added_by_commits(folder, work.head, base)
        if ahead and task.project.keeps_task_commits
        else set()
    )
    standing = Standing(
        work,
        ahead,
        len(missing),
        sorted(passing - {file.path for file in work.files}),
        must_sync=base.by_pull_request and base.lacks_squash(work.head),
    )
    if not task.worktree_ready or not task.folder.exists():
        return standing
    drift = repair.drift(task, checkout.verify(task))
    standing = replace(standing, drift=drift, stale_lock=repair.stale_lock(task))
    if not sync.is_under_way(task):
        return standing
    marked = checks.files_with_markers(folder, work)
    return replace(
        standing,
        syncing=True,
        conflicts={path: path in marked for path in [*sync.conflicts(task), *marked]},
    )
