"""Shows a large file of the diff that was only hashed, and so is not in the repository."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from orchestrator.core import git, repository, trees
from orchestrator.core.errors import NotFound
from worktrees import checkouts, snapshots, staging
from worktrees.diffs import file_diff
from worktrees.diffs.file_diff import FileDiff
from worktrees.models import Checkout
from worktrees.staging import SnapshotPurpose


def read(
    checkout: Checkout,
    folder: Path,
    path: str,
    old_blob: str,
    new_blob: str,
    *,
    ignores_whitespace: bool = False,
) -> FileDiff:
    """Like `file_diff.read`, but also works if the repository lacks the new blob."""
    if (file := _file_of(checkout, folder, new_blob)) is None:
        return file_diff.read(
            folder, path, old_blob, new_blob, ignores_whitespace=ignores_whitespace
        )
    if (size := file.stat().st_size) > file_diff.MOST_BYTES:
        with file.open("rb") as content:
            return file_diff.from_first_bytes(
                content.read(file_diff.START_BYTES), size, old_blob, new_blob
            )
    with _stored_aside(checkout, file, new_blob) as scratch:
        return file_diff.read(
            scratch, path, old_blob, new_blob, ignores_whitespace=ignores_whitespace
        )


@contextmanager
def repository_with(checkout: Checkout, folder: Path, blob: str) -> Iterator[Path]:
    """Yield a repository that has this blob: `folder`, or else a temporary one."""
    if (file := _file_of(checkout, folder, blob)) is None:
        yield folder
    else:
        with _stored_aside(checkout, file, blob) as scratch:
            yield scratch


def _file_of(checkout: Checkout, folder: Path, blob: str) -> Path | None:
    if not blob or not checkout.has_files or repository.sizes(folder, [blob]):
        return None
    checkouts.verify(checkout)
    with snapshots.snapshot_files(checkout, SnapshotPurpose.READ) as now:
        paths = map(trees.literal, now.unstored)
        for each in (
            trees.staged(checkout.folder, "--", *paths, env=now.index) if now.unstored else ()
        ):
            if each.entry.object_id == blob:
                return checkout.folder / each.path
    raise _changed()


@contextmanager
def _stored_aside(checkout: Checkout, file: Path, blob: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="orchestrator-") as scratch:
        object_format = f"--object-format={'sha1' if len(blob) == 40 else 'sha256'}"
        git.run(Path(scratch), "init", "--bare", "--quiet", "--template=", object_format)
        elsewhere = staging.scratch_objects(checkout.folder, Path(scratch))
        staging.store_in_scratch(
            checkout.folder, [str(file.relative_to(checkout.folder))], elsewhere
        )
        if not repository.sizes(Path(scratch), [blob]):
            raise _changed()
        yield Path(scratch)


def _changed() -> NotFound:
    return NotFound("not_found", "This file has changed since the diff was read.")
