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
    """The name of each, by its path."""
    if not (folder / ".gitmodules").is_file():
        return {}
    query = ("-z", f"--file={folder}/.gitmodules", "--get-regexp", r"^submodule\..*\.path$")
    entries = git.run(
        Path("/"), "config", *query, accept=git.ANY_STATUS
    ).paths  # it may have conflicts
    pairs = (each.partition("\n") for each in entries)
    found = {path: key.removeprefix("submodule.").removesuffix(".path") for key, _, path in pairs}
    # The file is the agent's to edit, so neither a path nor a name may lead elsewhere.
    return {
        path: name
        for path, name in found.items()
        if folder.resolve() in (folder / path).resolve().parents
        and ".." not in name.split("/")
        and not name.startswith("/")
    }


def in_index(folder: Path, paths: Collection[str]) -> dict[str, TreeEntry]:
    """During a conflict, our side."""
    staged = trees.staged(folder, "--", *map(trees.literal, paths))
    return {each.path: each.entry for each in staged if each.path in paths and each.stage in (0, 2)}


def commit_of(clone: Path) -> str | None:
    return repository.resolve(clone, "HEAD") if (clone / ".git").exists() else None


def has_own_commits(clone: Path, *tips: str) -> bool:
    """A worktree's submodules are clones of its own, and such commits would go with it."""
    if not (unpushed := git.run(clone, "rev-list", *tips, "--not", "--remotes", "--").text.split()):
        return False
    if repository.count_commits(clone, *tips, "--not", "--remotes", "--tags"):
        return True
    # A fetched tag may be on no branch of the remote. The agent's tag is on a commit made here.
    steps = git.run(
        clone, "log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", "HEAD"
    ).text
    made = re.findall(r"^(\w+) (?!checkout:|clone:|reset:|.*Fast-forward$)", steps, re.MULTILINE)
    return not set(unpushed).isdisjoint(made)


def filled(folder: Path) -> list[str]:
    """The paths of those that have a clone, nested ones too."""
    found = []
    for path in declared(folder):
        if (folder / path / ".git").is_file():
            found += [path, *(f"{path}/{inner}" for inner in filled(folder / path))]
    return found


def update(
    folder: Path, original: Path, only: Collection[str] | None = None, index: Env | None = None
) -> list[str]:
    """`original` is the person's checkout. Returns a sentence for each that could not be filled."""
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
            # Half filled, it would stand at another commit, and show as a change of the task's.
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
    """Clone one whose commit its remote may lack, so that the caller can bring that commit."""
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
        if error.is_cut_short or not (
            is_known
            and (clone / ".git").exists()
            and repository.resolve(own, f"{commit}^{{commit}}")
        ):
            raise
        # The person's clone has the commit, though they have not pushed it or we are offline.
        asked = ("--quiet", "--no-tags", "--", str(own), f"{commit}:refs/remotes/checkout/{commit}")
        git.run(clone, "fetch", *asked, config=allowed, timeout=git.SLOW_SECONDS)
        run()


def holds_nothing_else(clone: Path) -> bool:
    """Than its commit's files. Its commits are not in its folder, and stay with git."""
    return (
        (clone / ".git").is_file()
        and not repository.status(clone, inside_submodules=True)
        and not repository.ignored(clone)
    )


def discard(clone: Path) -> None:
    if holds_nothing_else(clone):
        _keep_own_commit(clone, commit_of(clone))
        folders.remove(clone)


def unfilled_with_files(folder: Path) -> dict[str, str]:
    """Git sees no file in the folder of a submodule that has no clone. Each has a digest."""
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
    """Each clone and its files point at each other by path, and either may have moved."""
    for path, name in declared(folder).items():
        clone, own = folder / path, git_folder / "modules" / name
        if (clone / ".git").is_file() and (own / "config").is_file():
            (clone / ".git").write_text(f"gitdir: {own}\n")
            git.run(Path("/"), "config", f"--file={own / 'config'}", "core.worktree", str(clone))
            relink(clone, own)
