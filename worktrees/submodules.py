"""Brings a worktree's submodules to the commits that its index names."""

import hashlib
import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from orchestrator.core import folders, git, repository, trees
from orchestrator.core.errors import Refusal
from orchestrator.core.trees import Env, TreeEntry
from worktrees import staging
from worktrees.staging import SnapshotPurpose


def declared(folder: Path) -> dict[str, str]:
    """The name of each submodule in .gitmodules, by its path."""
    if not (folder / ".gitmodules").is_file():
        return {}
    query = ("-z", f"--file={folder}/.gitmodules", "--get-regexp", r"^submodule\..*\.path$")
    # Run outside the worktree, and accept failure: the file may have conflict markers.
    entries = git.run(Path("/"), "config", *query, accept=git.ANY_STATUS).paths
    pairs = (each.partition("\n") for each in entries)
    found = {path: key.removeprefix("submodule.").removesuffix(".path") for key, _, path in pairs}
    # The agent can edit this file, so ignore any path or name that escapes its folder.
    return {
        path: name
        for path, name in found.items()
        if folder.resolve() in (folder / path).resolve().parents
        and ".." not in name.split("/")
        and not name.startswith("/")
    }


def in_index(folder: Path, paths: Collection[str]) -> dict[str, TreeEntry]:
    """The index's entry for each of these paths. During a conflict, our side's entry."""
    staged = trees.staged(folder, "--", *map(trees.literal, paths))
    return {each.path: each.entry for each in staged if each.path in paths and each.stage in (0, 2)}


def commit_of(clone: Path) -> str | None:
    return repository.resolve(clone, "HEAD") if (clone / ".git").exists() else None


def has_own_commits(clone: Path, *tips: str) -> bool:
    """Whether the clone has unpushed commits, which removing the worktree would lose."""
    if not (unpushed := git.run(clone, "rev-list", *tips, "--not", "--remotes", "--").text.split()):
        return False
    if repository.count_commits(clone, *tips, "--not", "--remotes", "--tags"):
        return True
    # Only tags hold these commits. Fetched tags are safe, so look in the reflog for one made here.
    steps = repository.log(clone, "%H %gs", "--walk-reflogs", "HEAD").text
    made = re.findall(r"^(\w+) (?!checkout:|clone:|reset:|.*Fast-forward$)", steps, re.MULTILINE)
    return not set(unpushed).isdisjoint(made)


def filled(folder: Path) -> list[str]:
    """The paths of the submodules that have been cloned, including nested ones."""
    found = []
    for path in declared(folder):
        if (folder / path / ".git").is_file():
            found += [path, *(f"{path}/{inner}" for inner in filled(folder / path))]
    return found


def update(
    folder: Path, original: Path, only: Collection[str] | None = None, index: Env | None = None
) -> list[str]:
    """Returns a sentence for each submodule that failed. `original` is the person's checkout."""
    names = {path: name for path, name in declared(folder).items() if only is None or path in only}
    if not names:
        return []
    troubles = []
    for link in trees.staged(folder, "--", *map(trees.literal, names), env=index):
        if link.path not in names or not link.entry.is_submodule or link.stage or link.is_sparse:
            continue
        clone = folder / link.path
        before = commit_of(clone)
        if (
            not before
            and not (original / link.path / ".git").exists()
            and _is_opt_in(folder, names[link.path])
        ):
            continue
        try:
            if before != link.entry.object_id:
                _keep_own_commit(clone, before)
                _check_out(folder, original, names[link.path], link, index)
            troubles += update(clone, original / link.path)
        except git.GitError as error:
            # A half-made clone would be at the wrong commit, and so show in the diff.
            if not before and (clone / ".git").is_file():
                folders.remove(clone)
                clone.mkdir()
            troubles.append(
                f"The submodule {link.path} could not be filled.\n{error.detail[-600:]}"
            )
    return troubles


def _is_opt_in(folder: Path, name: str) -> bool:
    asked = ("--file=.gitmodules", f"submodule.{name}.update")
    return git.run(folder, "config", *asked, accept=git.ANY_STATUS).text == "none"


def clone_only(folder: Path, original: Path, path: str) -> None:
    """Clone a submodule even if its remote lacks the commit, which the caller then supplies."""
    for link in trees.staged(folder, "--", trees.literal(path)):
        if name := declared(folder).get(link.path):
            with suppress(git.GitError):
                _check_out(folder, original, name, link, None)
    if not (folder / path / ".git").is_file():
        raise Refusal("no_submodule", f"The submodule {path} could not be cloned.")


def _keep_own_commit(clone: Path, commit: str | None) -> None:
    if commit and has_own_commits(clone, commit):
        git.run(clone, "update-ref", f"refs/orchestrator/left/{commit}", commit)


def _check_out(
    folder: Path, original: Path, name: str, link: trees.Staged, index: Env | None
) -> None:
    clone, own = folder / link.path, original / link.path
    is_known = (own / ".git").exists()
    # Git refuses a submodule at a local path, but the person has cloned this one themselves.
    allowed = {"protocol.file.allow": "always"} if is_known else {}

    def run() -> None:
        # Not --init, which would write to the settings that the person's checkout shares.
        config = {f"submodule.{name}.active": "true", **allowed}
        asked = ("update", "--checkout", "--", trees.literal(link.path))
        git.run(folder, "submodule", *asked, config=config, env=index, timeout=git.SLOW_SECONDS)

    try:
        run()
    except git.GitError as error:
        commit = link.entry.object_id
        is_cloned = is_known and (clone / ".git").exists()
        if error.is_cut_short or not (is_cloned and repository.has_commit(own, commit)):
            raise
        # The person's clone has the commit, though they have not pushed it or we are offline.
        asked = ("--quiet", "--no-tags", "--", str(own), f"{commit}:refs/remotes/checkout/{commit}")
        git.run(clone, "fetch", *asked, config=allowed, timeout=git.SLOW_SECONDS)
        run()


def is_clean(clone: Path) -> bool:
    """Whether the clone has no edited, untracked or ignored files. Its commits live elsewhere."""
    return (
        (clone / ".git").is_file()
        and not repository.status(clone, inside_submodules=True)
        and not repository.ignored(clone)
    )


def discard(clone: Path) -> None:
    if is_clean(clone):
        _keep_own_commit(clone, commit_of(clone))
        folders.remove(clone)


def unfilled_with_files(folder: Path) -> dict[str, str]:
    """A digest of the files in each uncloned submodule's folder, which git does not see."""
    bare = [path for path in declared(folder) if not (folder / path / ".git").exists()]
    found = {}
    for path, entry in in_index(folder, bare).items() if bare else ():
        if entry.is_submodule and (files := sorted(folders.files_at(folder, path))):
            stamps = [(name, (folder / name).lstat().st_mtime_ns) for name in files]
            found[path] = hashlib.sha256(ascii(stamps).encode()).hexdigest()
    return found


def edits(folder: Path) -> dict[str, str]:
    """For each repository inside `folder` with uncommitted files, a digest of those."""
    found = unfilled_with_files(folder)
    for each in repository.status(folder, inside_submodules=True):
        clone = folder / each.path
        if (
            each.is_repository
            and commit_of(clone)
            and repository.status(clone, inside_submodules=True)
        ):
            with staging.snapshot(clone, SnapshotPurpose.READ) as now:
                found[each.path] = " ".join([now.tree, *edits(clone).values()])
    return found


def relink(folder: Path, git_folder: Path) -> None:
    """Rewrite the paths that link each submodule and its git folder, as either may have moved."""
    for path, name in declared(folder).items():
        clone, own = folder / path, git_folder / "modules" / name
        if (clone / ".git").is_file() and (own / "config").is_file():
            (clone / ".git").write_text(f"gitdir: {own}\n")
            git.run(Path("/"), "config", f"--file={own / 'config'}", "core.worktree", str(clone))
            relink(clone, own)
