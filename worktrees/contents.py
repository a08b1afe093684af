"""Fills a worktree, and completes what git leaves undone after its files change.

Turns, checks, syncs, restacks, rewinds and restores all use this, so all get the same result:
filters applied, files written as their attributes ask, and submodules at the right commits.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from orchestrator.core import folders, git, locks, repository, trees
from orchestrator.core.trees import Difference, Env, TreeEntry
from projects import inspection
from projects.models import Project
from worktrees import inheritance, submodules

_CHECKOUT_ATTRIBUTES = ("text", "eol", "crlf", "filter", "ident", "working-tree-encoding")


@dataclass
class Outcome:
    troubles: list[str] = field(default_factory=list)
    lagging: dict[str, TreeEntry] = field(default_factory=dict)  # submodules left at an old commit


def register(project: Project, folder: Path, *revision: str) -> None:
    """Register a new worktree with git, without checking out any files."""
    with registration_lock(project):
        git.run(project.folder, "worktree", "add", "--no-checkout", str(folder), *revision)


def fill(project: Project, folder: Path, *, is_whole: bool = False) -> list[str]:
    """Check out a new worktree's files. Returns a sentence for each problem.

    `is_whole` overrides a sparse checkout that the worktree has inherited.
    """
    inheritance.link_filter_state(project.folder, folder)
    config = {"core.sparseCheckout": "false"} if is_whole else {}
    reset = ("--quiet", "--hard", "--no-recurse-submodules")
    git.run(folder, "reset", *reset, config=config, timeout=git.SLOW_SECONDS)
    troubles = submodules.update(folder, project.folder)
    if "post-checkout" in (hooks := inspection.hooks(project)).events:
        head = repository.resolve(folder, "HEAD") or ""
        try:  # as `git worktree add` would, had it checked the files out itself
            hooks.run(folder, "post-checkout", "0" * len(head), head, "1")
        except git.GitError as error:
            if error.is_cut_short:
                raise
            troubles.append(f"The repository's post-checkout hook failed.\n{error.detail[-2000:]}")
    return troubles


def refresh_filtered_files(project: Project, folder: Path) -> None:
    """Check filtered files out again if a filter has a new key, as after `git-crypt unlock`."""
    if inheritance.link_filter_state(project.folder, folder):
        attributes = _attributes(folder).items()
        filtered = [path for path, values in attributes if values["filter"] != "unspecified"]
        entries = {each.path: each.entry for each in trees.staged(folder)}
        _write_again(folder, [path for path in filtered if _is_raw(folder, path, entries[path])])


def _is_raw(folder: Path, path: str, entry: TreeEntry) -> bool:
    asked = ("--no-filters", "--", path)
    return git.run(folder, "hash-object", *asked, accept=git.ANY_STATUS).text == entry.object_id


@contextmanager
def applying_changes(
    project: Project,
    folder: Path,
    changed: dict[str, Difference],
    outcome: Outcome,
    index: Env | None = None,
) -> Iterator[None]:
    """Wrap a git command that makes these changes, to apply new attributes and move submodules."""
    has_new_rules = any(Path(path).name == ".gitattributes" for path in changed)
    before = _attributes(folder, index) if has_new_rules else {}
    edited = {each.path for each in repository.status(folder)} if has_new_rules else set()
    for path in going_submodules(changed):  # first, since plain files may take its place
        submodules.discard(folder / path)
    try:
        yield
    finally:  # the command may fail after it has moved the files, as when a hook refuses
        if has_new_rules:
            after = _attributes(folder, index)
            stale = {path for path in before.keys() & after.keys() if before[path] != after[path]}
            _write_again(folder, sorted(stale - edited - changed.keys()), index)
        follow_submodules(project, folder, changed, outcome, index)


def going_submodules(changed: dict[str, Difference]) -> list[str]:
    return [
        path
        for path, each in changed.items()
        if each.old.is_submodule and not each.new.is_submodule
    ]


def follow_submodules(
    project: Project,
    folder: Path,
    changed: dict[str, Difference],
    outcome: Outcome,
    index: Env | None = None,
) -> None:
    paths = [
        path for path, each in changed.items() if each.old.is_submodule or each.new.is_submodule
    ]
    if not paths:
        return
    outcome.troubles += submodules.update(folder, project.folder, paths, index)
    staged = trees.staged(folder, "--", *map(trees.literal, paths), env=index)
    named = {each.path: each for each in staged}
    for path in paths:
        if path not in named:
            submodules.discard(folder / path)
        commit = submodules.commit_of(folder / path)
        if commit and not (
            path in named and (named[path].stage or named[path].entry.object_id == commit)
        ):
            outcome.lagging[path] = TreeEntry(trees.SUBMODULE_MODE, commit)


def _attributes(folder: Path, index: Env | None = None) -> dict[str, dict[str, str]]:
    """For each tracked file, the git attributes that decide how it is checked out."""
    paths = git.run(folder, "ls-files", "-z", env=index).paths
    return repository.attributes(folder, paths, *_CHECKOUT_ATTRIBUTES, env=index)


def _write_again(folder: Path, paths: list[str], index: Env | None = None) -> None:
    if not (wanted := {path for path in paths if (folder / path).is_file()}):
        return
    staged = (each for each in trees.staged(folder, env=index) if each.path in wanted)
    entries = {each.path: each.entry for each in staged if not each.stage}
    trees.write_files(folder, entries)
    trees.stage(folder, entries)  # otherwise git sees the new size as an edit
    trees.refresh(folder)


def remove(project: Project, folder: Path) -> None:
    """Delete a worktree, with everything in it, and unregister it from git."""
    folders.remove(folder)
    # Not `worktree prune`, which would also forget the person's worktrees on unplugged drives.
    with registration_lock(project):
        arguments = ("remove", "--force", "--force", str(folder))
        git.run(project.folder, "worktree", *arguments, accept=git.ANY_STATUS)


def registration_lock(project: Project) -> AbstractContextManager[None]:
    # Adding a worktree reads all the others, and fails on one that is half registered.
    busy = "Another task's worktree is still being registered. Try again."
    return locks.hold(f"worktrees:{project.path}", wait=git.QUICK_SECONDS, busy=busy)
