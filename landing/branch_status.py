"""How a task's branch stands against its base, and what is amiss in its worktree."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from landing.models import LandingState
from orchestrator.core import git, repository
from tasks.models import Task
from worktrees import bases, changes, checkouts, conflicts, repair, sync
from worktrees.changes import Changes
from worktrees.conflicts import Conflict
from worktrees.staging import SnapshotPurpose


@dataclass(frozen=True)
class BranchStatus:
    work: Changes
    base_branch: str
    ahead: int
    behind: int
    # Files that one of its commits adds and a later one removes. They land with those commits.
    history_only: list[str]
    must_sync: bool = False  # before a pull request, which would show squashed work as new
    syncing: bool = False
    conflicts: list[Conflict] = field(default_factory=list)
    incoming: str = ""  # what a sync is bringing in
    drift: str | None = None
    stale_lock: Path | None = None

    @property
    def has_open_conflicts(self) -> bool:
        return any(each.is_open for each in self.conflicts)


def read_status(task: Task) -> BranchStatus | None:
    if not task.checkout.branch:
        return None
    base, has_worktree = bases.read_base(task.checkout), task.checkout.is_on_disk
    head = checkouts.verify(task.checkout) if has_worktree else None
    is_syncing = bool(head) and sync.is_under_way(task.checkout)
    purpose = (
        SnapshotPurpose.COMMIT if is_syncing else SnapshotPurpose.READ
    )  # markers are sought in the blobs
    if not (work := changes.current(task.checkout, base, purpose)):
        return None
    folder, tip = base.folder, base.sync_source
    own_landings = task.landings.filter(state=LandingState.LANDED).values_list("commit", flat=True)
    missing = set(git.run(folder, "rev-list", tip, f"^{work.head}", "--").text.split()) - set(
        own_landings
    )
    ahead = repository.count_commits(folder, "--no-merges", work.head, "--not", *base.tips)
    keeps_commits = ahead and task.project.keeps_task_commits
    passing = changes.added_by_commits(folder, work.head, base) if keeps_commits else set()
    status = BranchStatus(
        work,
        base.branch,
        ahead,
        len(missing),
        sorted(passing - {file.path for file in work.files}),
        must_sync=base.by_pull_request and base.lacks_squash(work.head),
    )
    if not head:
        return status
    lock = repair.stale_lock(task.checkout, is_in_use=task.turns.live().exists())
    status = replace(status, drift=repair.drift(task.checkout, head), stale_lock=lock)
    if is_syncing:
        found, name = conflicts.current(task.checkout, work), conflicts.source_name(task.checkout)
        return replace(status, syncing=True, conflicts=found, incoming=name)
    # A restack leaves its conflicts with no merge in progress.
    return replace(
        status, conflicts=[each for each in conflicts.current(task.checkout) if each.needs_choice]
    )
