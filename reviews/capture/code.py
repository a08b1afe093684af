"""Commits a task's pending work, and pins it with three refs that nothing moves."""

from pathlib import Path

from orchestrator.core import commits, git, repository
from orchestrator.core.errors import Refusal
from reviews import previews
from reviews.capture import marker
from reviews.models import Artifact, Kind
from tasks.models import Task
from worktrees import bases, changes, checkouts, committing, readiness, repair
from worktrees.committing import CommitMessage


def capture(task: Task, *, may_be_empty: bool, message: str = "") -> Artifact:
    """Commit and pin the task's work, and return an unsaved artifact. Needs the task's lock."""
    folder, marked = task.checkout.folder, marker.mark_repository(task.project)
    repair.return_to_branch(
        task.checkout, checkouts.verify(task.checkout), only_if_nothing_is_lost=True
    )
    readiness.require_own_branch(task.checkout)
    work = changes.current(task.checkout, base := bases.read_base(task.checkout))
    if work and work.files:
        readiness.require_fit(task.checkout, base, work)
    elif not may_be_empty:
        raise Refusal("nothing_to_review", "This task has no changes to review.")
    committing.commit_all(task.checkout, CommitMessage(message, task.title))
    head, base = repository.resolve(folder, "HEAD") or "", bases.read_base(task.checkout)
    found = git.run(folder, "merge-base", "--all", head, base.pin, accept=(0, 1)).text.split()
    if len(found) != 1:
        message = f"The branch has {len(found)} merge bases with {base.branch}. Sync it first."
        raise Refusal("ambiguous_base", message)
    artifact = Artifact(
        kind=Kind.CODE,
        repository=marked,
        project=task.project,
        branch=task.checkout.branch,
        base_branch=task.checkout.base_branch,
        base=_as_commit(folder, base.fork_point(head), found[0]),
        head=head,
        target=base.pin,
        tree=repository.tree_of(folder, head) or "",
    )
    artifact.preview_limit = previews.read(folder, artifact).limit
    if (task.checkout.tip(), changes.tree_to_land(task.checkout)) != (head, artifact.tree):
        raise Refusal(
            "source_changed", "The files changed as they were being captured.", retryable=True
        )
    creations = "".join(f"create {ref} {commit}\n" for ref, commit in artifact.pins.items())
    git.run(folder, "update-ref", "--stdin", stdin=creations)
    return artifact


def _as_commit(folder: Path, start: str, parent: str) -> str:
    """Return `start` as a commit. After a squash and a sync it can be a tree, so wrap it in one."""
    is_commit = repository.resolve(folder, f"{start}^{{commit}}")
    return is_commit or commits.internal(folder, start, [parent], "Where the review starts")


def unpin(folder: Path, refs: list[str]) -> None:
    git.run(folder, "update-ref", "--stdin", stdin="".join(f"delete {ref}\n" for ref in refs))
