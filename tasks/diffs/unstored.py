"""Shows a large file of the diff that was only hashed, and so is not in the repository."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from orchestrator.core import git, repository, trees
from orchestrator.core.errors import NotFound
from tasks.diffs import file_diff
from tasks.diffs.file_diff import FileDiff
from tasks.models import Task
from tasks.worktrees import checkout, snapshots, staging
from tasks.worktrees.staging import Purpose


def read(task: Task, folder: Path, path: str, old_blob: str, new_blob: str) -> FileDiff:
    """As `file_diff.read`, whether or not the repository has the new blob."""
    if (file := _file_of(task, folder, new_blob)) is None:
        return file_diff.read(folder, path, old_blob, new_blob)
    if (size := file.stat().st_size) > file_diff.MOST_BYTES:
        with file.open("rb") as content:
            return file_diff.of_start(content.read(file_diff.START_BYTES), size, old_blob, new_blob)
    with _stored_aside(task, file, new_blob) as scratch:
        return file_diff.read(scratch, path, old_blob, new_blob)


@contextmanager
def holding(task: Task, folder: Path, blob: str) -> Iterator[Path]:
    """A repository that has this blob: `folder`, or else a passing one."""
    if (file := _file_of(task, folder, blob)) is None:
        yield folder
    else:
        with _stored_aside(task, file, blob) as scratch:
            yield scratch


def _file_of(task: Task, folder: Path, blob: str) -> Path | None:
    if not blob or not task.worktree_ready or repository.sizes(folder, [blob]):
        return None
    checkout.verify(task)
    with snapshots.taken(task, Purpose.READ) as now:
        paths = map(trees.literal, now.unstored)
        for each in trees.staged(task.folder, "--", *paths, env=now.index) if now.unstored else ():
            if each.entry.object_id == blob:
                return task.folder / each.path
    raise _changed()


@contextmanager
def _stored_aside(task: Task, file: Path, blob: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="orchestrator-") as scratch:
        object_format = f"--object-format={'sha1' if len(blob) == 40 else 'sha256'}"
        git.run(Path(scratch), "init", "--bare", "--quiet", "--template=", object_format)
        elsewhere = staging.scratch_objects(task.folder, Path(scratch))
        staging.store_in_scratch(task.folder, [str(file.relative_to(task.folder))], elsewhere)
        if not repository.sizes(Path(scratch), [blob]):
            raise _changed()
        yield Path(scratch)


def _changed() -> NotFound:
    return NotFound("not_found", "This file has changed since the diff was read.")
