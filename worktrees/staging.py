"""A worktree's files as a git tree: what `git add --all` would stage, with a few exceptions."""

import hashlib
import os
import shutil
import stat
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import lru_cache
from pathlib import Path

from orchestrator.core import git, repository, trees
from orchestrator.core.errors import Refusal
from orchestrator.core.trees import Env, TreeEntry

CHECKPOINT_FILE_BYTES = 20 * 2**20
READ_FILE_BYTES = 2 * 2**20


class SnapshotPurpose(Enum):
    """Decides how a snapshot treats large files, since git keeps every version that it stores."""

    COMMIT = auto()  # all are stored
    CHECKPOINT = auto()  # untracked ones over CHECKPOINT_FILE_BYTES are left out
    READ = auto()  # those over READ_FILE_BYTES are hashed, and not stored


@dataclass(frozen=True)
class Snapshot:
    folder: Path
    index: Env  # the variables that point git at this snapshot's index
    tree: str = ""  # if it has unstored files, git can read it only with `index`
    too_large: list[str] = field(default_factory=list)
    unstored: dict[str, int] = field(default_factory=dict)  # each file's size
    # Git calls these modified only because the committed blobs do not follow .gitattributes.
    unaltered: list[str] = field(default_factory=list)
    empty_repositories: list[str] = field(default_factory=list)  # git cannot stage these

    def with_entries(self, entries: Mapping[str, TreeEntry]) -> str:
        """Change these entries in the snapshot's index, and return the resulting tree."""
        if not entries:
            return self.tree
        trees.stage(self.folder, entries, self.index)
        return self.write()

    def write(self) -> str:
        options = ["--missing-ok"] * bool(self.unstored)
        return git.run(self.folder, "write-tree", *options, env=self.index).text


@contextmanager
def snapshot(
    folder: Path, purpose: SnapshotPurpose, private: Collection[str] = ()
) -> Iterator[Snapshot]:
    """The real index is neither locked nor changed. `private` files stay out while untracked."""
    with trees.scratch_index() as index:
        # copy2 keeps the index's mtime, which git uses to decide which entries it can trust.
        try:
            shutil.copy2(repository.git_dir(folder) / "index", index["GIT_INDEX_FILE"])
        except FileNotFoundError:
            raise Refusal(
                "worktree_broken", "The worktree's index is gone. Its files are untouched."
            ) from None
        staged = stage_everything(folder, purpose, private, index)
        yield replace(staged, tree=staged.write())


def stage_everything(
    folder: Path, purpose: SnapshotPurpose, private: Collection[str], index: Env
) -> Snapshot:
    changed = [each for each in repository.status(folder) if not each.is_only_staged]
    untracked = {each.path for each in changed if each.is_untracked}
    deleted = {each.path for each in changed if each.is_deleted}
    present = [each.path for each in changed if not each.is_deleted]
    files = {path: found for path in present if (found := _FileState.of(folder / path))}
    unaltered = [
        each.path
        for each in changed
        if each.edited_from and each.path in files and _is_blob(files[each.path], each.edited_from)
    ]
    empty = [
        each.path
        for each in changed
        if each.is_untracked
        and each.is_repository
        and not repository.resolve(folder / each.path, "HEAD")
    ]
    left_out = {*unaltered, *empty, *untracked.intersection(private)}
    large = {
        path: file
        for path, file in files.items()
        if path not in left_out and _is_large(file, purpose, is_untracked=path in untracked)
    }
    wanted = [path for path in present if path not in left_out and path not in large]
    # Not `git add`, which would scan again, and cannot exclude a path in an ignored folder.
    for paths, options in (
        (deleted, ["--force-remove"]),
        (wanted, ["--add", "--remove", "--replace"]),
    ):
        if paths:
            git.run(
                folder,
                "update-index",
                *(*options, "-z", "--stdin"),
                stdin=git.nul_separated(paths),
                config={"core.safecrlf": "false"},
                env=index,
                timeout=git.SLOW_SECONDS,
            )
    staged = Snapshot(folder, index, unaltered=unaltered, empty_repositories=empty)
    if purpose is SnapshotPurpose.READ and large:
        return _with_hashes(staged, large)
    return replace(staged, too_large=list(large))


@dataclass(frozen=True)
class _FileState:
    """Enough to tell that a regular file has not changed since it was last hashed."""

    file: Path
    size: int
    is_executable: bool
    changed_at: int

    @classmethod
    def of(cls, file: Path) -> "_FileState | None":
        with suppress(OSError):
            if stat.S_ISREG((found := file.lstat()).st_mode):
                return cls(
                    file, found.st_size, bool(found.st_mode & stat.S_IXUSR), found.st_ctime_ns
                )
        return None


def _is_large(file: _FileState, purpose: SnapshotPurpose, *, is_untracked: bool) -> bool:
    if purpose is SnapshotPurpose.CHECKPOINT:
        return is_untracked and file.size > CHECKPOINT_FILE_BYTES
    return purpose is SnapshotPurpose.READ and file.size > READ_FILE_BYTES


def _is_blob(file: _FileState, object_id: str) -> bool:
    """Whether the file has that blob's exact bytes, with no filter or line-ending rule applied."""
    digest = _remembered_digest if file.size > READ_FILE_BYTES else _digest
    return digest(file, "sha1" if len(object_id) == 40 else "sha256") == object_id


def _digest(file: _FileState, algorithm: str) -> str:
    header = hashlib.new(algorithm, b"blob %d\0" % file.size)
    with suppress(OSError), file.file.open("rb") as content:
        return hashlib.file_digest(content, lambda: header).hexdigest()
    return ""


_remembered_digest = lru_cache(maxsize=256)(_digest)


def _with_hashes(staged: Snapshot, large: Mapping[str, _FileState]) -> Snapshot:
    folder = staged.folder
    attributes = git.run(
        folder, "check-attr", "--all", "-z", "--stdin", stdin=git.nul_separated(large)
    )
    rules = (attributes.data, *repository.settings(folder, r"^(filter\.|core\.(autocrlf|eol)$)"))
    entries = {path: _entry(folder, path, file, rules) for path, file in large.items()}
    trees.stage(folder, entries, staged.index)
    stored = repository.sizes(folder, [each.object_id for each in entries.values()])
    unstored = {
        path: large[path].size for path, each in entries.items() if each.object_id not in stored
    }
    if not unstored:
        return staged
    # A tree that names a missing blob must not get into the person's repository.
    elsewhere = scratch_objects(folder, Path(staged.index["GIT_INDEX_FILE"]).parent)
    return replace(staged, index={**staged.index, **elsewhere}, unstored=unstored)


def scratch_objects(folder: Path, scratch: Path) -> dict[str, str]:
    """The environment that has git read the repository's objects, and write new ones elsewhere."""
    (info := scratch / "objects/info").mkdir(parents=True, exist_ok=True)
    (info / "alternates").write_bytes(os.fsencode(repository.common_dir(folder) / "objects"))
    return {"GIT_OBJECT_DIRECTORY": str(info.parent)}


def store_in_scratch(folder: Path, paths: Sequence[str], env: Env) -> None:
    """Store these files as blobs outside the repository. `env` comes from `scratch_objects`."""
    config = {
        "lfs.storage": f"{env['GIT_OBJECT_DIRECTORY']}-lfs",
        "core.compression": "0",
        "core.looseCompression": "0",
        "core.safecrlf": "false",
    }
    git.run(
        folder, "hash-object", "-w", "--", *paths, config=config, env=env, timeout=git.SLOW_SECONDS
    )


@lru_cache(maxsize=256)
def _entry(folder: Path, path: str, state: _FileState, rules: Hashable) -> TreeEntry:
    """Hash a file without storing it. `state` and `rules` serve only as the cache's key."""
    with trees.scratch_index() as index:
        shutil.copy2(repository.git_dir(folder) / "index", index["GIT_INDEX_FILE"])
        git.run(
            folder,
            "update-index",
            *("--add", "--replace", "--info-only", "--", path),
            # Git LFS stores a file just to hash it, so give it a temporary store. The threshold
            # makes git stream the file instead of loading it.
            config={
                "lfs.storage": f"{index['GIT_INDEX_FILE']}-lfs",
                "core.bigFileThreshold": str(READ_FILE_BYTES),
                "core.safecrlf": "false",
            },
            env=index,
            timeout=git.SLOW_SECONDS,
        )
        return trees.staged(folder, "--", trees.literal(path), env=index)[0].entry
