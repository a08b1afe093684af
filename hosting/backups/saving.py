"""Writes a backup while the server runs.

The database is copied first, so that the git bundles contain every commit that it names.
"""

import os
import shutil
import sqlite3
import tempfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from django.conf import settings

from hosting.backups import archive, submodule_work
from hosting.backups.archive import Manifest, SavedRepository
from hosting.database import copies
from orchestrator.core import commits, folders, git, lfs, repository
from orchestrator.core.errors import Refusal
from projects.models import Project
from reviews.capture import marker
from tasks.models import Task
from worktrees import checkouts, prepared_files, snapshots
from worktrees.models import STATES_WITH_FILES
from worktrees.staging import SnapshotPurpose

BUNDLE_SECONDS = 3600
_SNAPSHOT_TRIES = 3

Warn = Callable[[str], None]


def save(file: Path, warn: Warn) -> None:
    if file.exists():
        raise Refusal("file_exists", f"{file} is there already. Choose another name.")
    try:
        with tempfile.TemporaryDirectory(prefix=".orchestrator-", dir=file.parent) as scratch:
            folder, packed = Path(scratch, "content"), Path(scratch, "archive")
            (folder / "bundles").mkdir(parents=True)
            _save_database(folder / archive.DATABASE)
            for name in archive.FOLDERS:
                if (source := settings.HOME.path / name).exists():
                    _copy(source, folder / name, warn)
            saved = [_save_repository(each, folder, warn) for each in Project.with_trash.all()]
            packed.touch(mode=0o600)
            archive.pack(
                folder, Manifest(str(settings.HOME.path), list(filter(None, saved))), packed
            )
            packed.replace(file)
    except (OSError, sqlite3.Error) as error:
        raise Refusal("backup_failed", f"No backup was written: {error}") from error


def _copy(source: Path, destination: Path, warn: Warn) -> None:
    """Copy a folder. A file that is unreadable or vanishes is skipped, so the backup goes on."""
    try:
        folders.copy(source, destination)
    except shutil.Error as error:
        for file, _, cause in error.args[0]:
            if os.access(file, os.R_OK):
                raise  # the destination is at fault, as on a full disk
            if os.path.lexists(file):
                warn(f"{file} is left out: {cause}")


def _save_database(file: Path) -> None:
    copies.save(file)
    with closing(sqlite3.connect(file, isolation_level=None)) as copy:
        # Leave out the sessions, because anyone with a session's key is logged in.
        copy.executescript("PRAGMA journal_mode=DELETE; DELETE FROM django_session; VACUUM")


def _save_repository(project: Project, folder: Path, warn: Warn) -> SavedRepository | None:
    source = project.folder
    if not (source / ".git").exists():
        warn(f"{project} is left out: there is no repository at {source}.")
        return None
    mark = repository.common_dir(source) / marker.FILE
    saved = SavedRepository(
        project.pk,
        project.path,
        project.base_branch,
        mark.read_text() if mark.exists() else "",
        git.run(source, "rev-parse", "--show-object-format").text,
        is_reftable=repository.uses_reftable(repository.common_dir(source)),
        filters=repository.filters(source),
    )
    tasks = Task.with_trash.filter(project=project).exclude(checkout__branch="")
    for task in tasks.filter(checkout__state__in=STATES_WITH_FILES, trashed_at=None):
        if commit := _snapshot(task, warn):
            saved.snapshots[str(task.pk)] = commit
            saved.submodules[str(task.pk)] = submodule_work.save(task, folder / "bundles", warn)
    names = {project.base_branch}.union(
        *tasks.values_list("checkout__branch", "checkout__base_branch")
    )
    ours = git.run(source, "for-each-ref", "--format=%(refname)", "refs/orchestrator/").text.split()
    ours = [ref for ref in ours if not ref.startswith("refs/orchestrator/watches/")]
    branches = map(repository.branch_ref, names.intersection(repository.branches(source)))
    if not (refs := "".join(f"{ref}\n" for ref in [*ours, *branches])):
        return None
    options = ("--quiet", str(folder / saved.bundle), "--ignore-missing", "--stdin")
    try:
        git.run(source, "bundle", "create", *options, stdin=refs, timeout=BUNDLE_SECONDS)
    except git.GitError as error:
        if "promisor" not in error.detail:
            raise
        warn(
            f"{project} is a partial clone, and offline. Only a clone of its remote can restore it."
        )
        own = (*options, "--not", "--remotes")
        git.run(source, "bundle", "create", *own, stdin=refs, timeout=BUNDLE_SECONDS)
    if (large_files := lfs.store(source)).is_dir():
        _copy(large_files, folder / saved.large_files, warn)
    return saved


def _snapshot(task: Task, warn: Warn) -> str | None:
    """Commit a task's files to a backup ref. Retries, as a running turn may delete one mid-read."""
    checkout = task.checkout
    for _ in range(_SNAPSHOT_TRIES):
        try:
            checkouts.verify(checkout)
            parents = snapshots.parents(checkout)
            with snapshots.snapshot_files(checkout, SnapshotPurpose.COMMIT) as now:
                # Setup runs again after a restore, and expects to find none of its own output.
                left_out = prepared_files.left_out(checkout, checkout.folder, parents[0], now.tree)
                tree = now.with_entries(left_out)
            commit = commits.internal(checkout.folder, tree, parents, "Backup")
            snapshots.keep_commit(checkout, "backup", commit)
            return commit
        except Refusal as refusal:
            trouble = refusal.message
    warn(f"The uncommitted work of “{task}” is left out. {trouble}")
    return None
