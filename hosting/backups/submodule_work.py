"""Backs up work in submodules. Each worktree clones its own, so the main bundle lacks it."""

from collections.abc import Callable, Mapping
from pathlib import Path

from orchestrator.core import commits, git, repository
from orchestrator.core.errors import Refusal
from tasks.models import Task
from worktrees import staging, submodules
from worktrees.staging import SnapshotPurpose

_REF = "refs/orchestrator/backup"


def save(task: Task, bundles: Path, warn: Callable[[str], None]) -> dict[str, str]:
    """Bundle each submodule's unpushed work. Returns, by path, a commit of its files on HEAD."""
    saved = {}
    for path in submodules.filled(task.checkout.folder):
        clone = task.checkout.folder / path
        try:
            if not repository.status(clone) and not submodules.has_own_commits(clone, "--all"):
                continue
            with staging.snapshot(clone, SnapshotPurpose.COMMIT) as now:
                commit = commits.internal(clone, now.tree, ["HEAD"], "Backup")
            git.run(clone, "update-ref", _REF, commit)
            try:
                own = ("--all", "--not", "--remotes")
                file = str(bundles / f"{commit}.bundle")
                git.run(clone, "bundle", "create", "--quiet", file, *own, timeout=git.SLOW_SECONDS)
            finally:
                git.run(clone, "update-ref", "-d", _REF)
            saved[path] = commit
        except Refusal as refusal:
            warn(f"The work of “{task}” inside its submodule {path} is left out. {refusal.message}")
    return saved


def restore(task: Task, saved: Mapping[str, str], bundles: Path) -> list[str]:
    """Returns a message for each submodule that could not be restored, whose bundle is kept."""
    troubles = []
    for path, commit in saved.items():
        clone, file = task.checkout.folder / path, bundles / f"{commit}.bundle"
        try:
            if not submodules.commit_of(clone):
                submodules.clone_only(task.checkout.folder, task.project.folder, path)
            listed = git.run(clone, "bundle", "unbundle", str(file), timeout=git.SLOW_SECONDS).text
            git.run(clone, "checkout", "--quiet", "--detach", commit, timeout=git.SLOW_SECONDS)
            git.run(clone, "reset", "--quiet", f"{commit}^", timeout=git.SLOW_SECONDS)
            for tip, ref in map(str.split, listed.splitlines()):
                if ref not in ("HEAD", _REF):  # the clone is new, so this overwrites no work
                    git.run(clone, "update-ref", ref, tip)
        except Refusal as refusal:
            kept = task.checkout.folder.with_name(
                f"{task.checkout.folder.name}-{commit[:8]}.bundle"
            )
            kept.write_bytes(file.read_bytes())
            troubles.append(f"The work inside the submodule {path} is in {kept}. {refusal.message}")
    return troubles
