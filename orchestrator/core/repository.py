"""Questions about a repository or one of its worktrees. Nothing here changes anything."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from orchestrator.core import git

SKIP_SUBMODULES = "--ignore-submodules=dirty"  # `git status` then runs no git inside them

_HEADS = "refs/heads/"
# Files that git keeps while an operation waits for a person.
_UNFINISHED = {
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "rebase-apply": "rebase or git am",
    "rebase-merge": "rebase",
}
_IN_REFTABLE = ("CHERRY_PICK_HEAD", "REVERT_HEAD")
# These operations detach HEAD, and note here the branch that they will return to.
_RETURNS_TO = {
    "rebase-merge/head-name": "rebase",
    "rebase-apply/head-name": "rebase",
    "BISECT_START": "bisect",
}


@dataclass(frozen=True)
class ListedWorktree:
    path: Path
    branch: str | None


@dataclass(frozen=True)
class Head:
    top_level: Path
    commit: str | None
    branch: str | None


@dataclass(frozen=True)
class Uncommitted:
    path: str
    is_untracked: bool = False
    is_staged: bool = False
    is_only_staged: bool = False
    is_deleted: bool = False
    is_repository: bool = False  # a submodule, or a folder with a .git of its own
    edited_from: str = ""  # the blob in the index, if only the file's content differs from it


def branch_ref(branch: str) -> str:
    return _HEADS + branch


def resolve(folder: Path, revision: str) -> str | None:
    """The object id that `revision` names, if it names one."""
    arguments = ("--verify", "--quiet", "--end-of-options", revision)
    return git.run(folder, "rev-parse", *arguments, accept=(0, 1)).text or None


def branch_tip(folder: Path, branch: str) -> str | None:
    # Not rev-parse, which would read a name such as `main~1` as a revision.
    found = git.run(folder, "show-ref", "--verify", "--hash", branch_ref(branch), accept=(0, 128))
    return found.text or None


def branches(folder: Path) -> list[str]:
    return git.run(folder, "for-each-ref", "--format=%(refname:lstrip=2)", _HEADS).text.splitlines()


def remote_branches(folder: Path) -> dict[str, str]:
    """Map each remote branch's name to its remote. If several have the name, origin wins."""
    listed = git.run(folder, "for-each-ref", "--format=%(refname:lstrip=2)", "refs/remotes/").text
    pairs = sorted(
        (each.partition("/") for each in listed.splitlines()), key=lambda each: each[0] == "origin"
    )
    return {name: remote for remote, _, name in pairs if name not in ("", "HEAD")}


def symbolic_target(folder: Path, ref: str) -> str | None:
    return git.run(folder, "symbolic-ref", "--quiet", ref, accept=(0, 1, 128)).text or None


def current_branch(folder: Path) -> str | None:
    target = symbolic_target(folder, "HEAD")
    return target.removeprefix(_HEADS) if target else None


def head_of(folder: Path) -> Head:
    """The top folder, commit and branch of the checkout that holds `folder`."""
    found = git.run(
        folder,
        "rev-parse",
        *("--show-toplevel", "HEAD", "--symbolic-full-name", "HEAD", "--"),
        config={"core.warnAmbiguousRefs": "false"},  # or a tag named HEAD drops an output line
        accept=(0, 128),
    )
    if found.status:  # its branch has no commit, or this is no checkout
        return Head(top_level(folder), None, current_branch(folder))
    top, commit, ref, _ = found.text.rsplit("\n", 3)
    return Head(Path(top), commit, None if ref == "HEAD" else ref.removeprefix(_HEADS))


def merge_base(folder: Path, one: str, other: str) -> str | None:
    return git.run(folder, "merge-base", one, other, accept=(0, 1)).text or None


def is_ancestor(folder: Path, ancestor: str, descendant: str) -> bool:
    arguments = ("--is-ancestor", ancestor, descendant)
    return git.run(folder, "merge-base", *arguments, accept=(0, 1)).status == 0


def sizes(folder: Path, objects: list[str]) -> dict[str, int]:
    """The size in bytes of each of these objects that exists."""
    if not objects:
        return {}
    layout = "--batch-check=%(objectname) %(objectsize)"
    lines = git.run(folder, "cat-file", layout, stdin="\n".join(objects)).text.splitlines()
    return {name: int(size) for name, size in map(str.split, lines) if size.isdecimal()}


def _locate(folder: Path, *question: str) -> Path:
    return Path(git.run(folder, "rev-parse", "--path-format=absolute", *question).text)


def top_level(folder: Path) -> Path:
    return _locate(folder, "--show-toplevel")


def git_dir(folder: Path) -> Path:
    """Where this checkout's own HEAD and index live."""
    # This is called often, so read the files directly, and run git only for an unusual layout.
    with suppress(OSError, ValueError):
        own = folder / ".git"
        if own.is_file():
            own = folder / _path_in(own).removeprefix("gitdir: ")
        if (own / "HEAD").is_file():
            return own.resolve()
    return _locate(folder, "--git-dir")


def common_dir(folder: Path) -> Path:
    """Where the objects and refs that all checkouts share live."""
    own = git_dir(folder)
    if own.parent.name == "worktrees":  # only a linked worktree's is to be believed
        with suppress(FileNotFoundError):
            return (own / _path_in(own / "commondir")).resolve()
    return own


def _path_in(file: Path) -> str:
    return os.fsdecode(file.read_bytes()).rstrip("\r\n")


def uses_reftable(git_folder: Path) -> bool:
    return (git_folder / "reftable").is_dir()


def settings(folder: Path, pattern: str, *options: str) -> list[tuple[str, str]]:
    """The git settings whose names match, in the order that git reads them."""
    found = git.run(folder, "config", "-z", *options, "--get-regexp", pattern, accept=(0, 1))
    return [(name, value) for name, _, value in (each.partition("\n") for each in found.paths)]


def filters(folder: Path) -> list[str]:
    """The names of the configured git filters, such as lfs or git-crypt."""
    found = settings(folder, r"^filter\..+\.(clean|smudge|process)$")
    return sorted({name.removeprefix("filter.").rpartition(".")[0] for name, _ in found})


def attributes(
    folder: Path, paths: Iterable[str], *names: str, env: Mapping[str, str] | None = None
) -> dict[str, dict[str, str]]:
    """For each path, the values of these git attributes."""
    asked = git.nul_separated(paths)
    fields = git.run(folder, "check-attr", "-z", "--stdin", *names, stdin=asked, env=env).paths
    found: dict[str, dict[str, str]] = {}
    for path, name, value in zip(fields[::3], fields[1::3], fields[2::3], strict=True):
        found.setdefault(path, {})[name] = value
    return found


def checkouts(folder: Path) -> list[ListedWorktree]:
    """The main checkout first, then each linked worktree."""
    found = []
    for record in git.run(folder, "worktree", "list", "--porcelain", "-z").text.split("\0\0")[:-1]:
        facts = dict(line.partition(" ")[::2] for line in record.split("\0"))
        branch = facts.get("branch", "").removeprefix(_HEADS) or None
        found.append(ListedWorktree(Path(facts["worktree"]), branch))
    return found


def unfinished_operation(folder: Path) -> str | None:
    """The merge, rebase or the like that waits for a person in this checkout."""
    own = git_dir(folder)
    for file, name in _UNFINISHED.items():
        if (own / file).exists() or (
            file in _IN_REFTABLE and uses_reftable(own) and resolve(folder, file)
        ):
            return name
    return None


def merge_heads(folder: Path) -> list[str]:
    """What an unfinished merge is bringing in."""
    with suppress(FileNotFoundError):
        return (git_dir(folder) / "MERGE_HEAD").read_text().split()
    return []


def detached_operation_on(folder: Path, branch: str) -> tuple[str, Path] | None:
    """A rebase or bisect of `branch` in any checkout, and that checkout."""
    common = common_dir(folder)
    for own in (common, *common.glob("worktrees/*")):
        for file, name in _RETURNS_TO.items():
            note = own / file
            if note.is_file() and note.read_text().strip() in (branch, branch_ref(branch)):
                link = own if own == common else own / (own / "gitdir").read_text().strip()
                return name, link.parent
    return None


def count_commits(folder: Path, *revisions: str) -> int:
    return int(git.run(folder, "rev-list", "--count", *revisions, "--").text)


def ignored(folder: Path) -> list[str]:
    """Ignored files, and ignored folders as one entry that ends in a slash."""
    options = (
        "--porcelain",
        "-z",
        "--no-renames",
        "-unormal",
        "--ignored=matching",
        SKIP_SUBMODULES,
    )
    return [each[3:] for each in git.run(folder, "status", *options).fields if each[:2] == "!!"]


def status(folder: Path, *, inside_submodules: bool = False) -> list[Uncommitted]:
    """Each file that differs from HEAD, in the index or on disk, whatever the settings hide."""
    submodules = "--ignore-submodules=none" if inside_submodules else SKIP_SUBMODULES
    options = ("--porcelain=v2", "-z", "--no-renames", "-uall", submodules)
    found = []
    for record in git.run(folder, "status", *options, timeout=git.SLOW_SECONDS).paths:
        if record[0] == "?":
            path = record[2:]
            found.append(
                Uncommitted(path.rstrip("/"), is_untracked=True, is_repository=path[-1] == "/")
            )
        elif record[0] == "u":
            found.append(Uncommitted(record.split(" ", 10)[10]))
        elif record[0] == "1":
            _, states, submodule, _, mode, mode_on_disk, _, object_id, path = record.split(" ", 8)
            is_edited = states[1] == "M" and mode == mode_on_disk and submodule[0] != "S"
            found.append(
                Uncommitted(
                    path,
                    is_staged=states[0] != ".",
                    is_only_staged=states[1] == ".",
                    is_deleted=states[1] == "D",
                    is_repository=submodule[0] == "S",
                    edited_from=object_id if is_edited else "",
                )
            )
    return found


def merged_tree(folder: Path, ours: str, theirs: str) -> tuple[str, list[str]]:
    """What merging two commits would give, and the files that would conflict."""
    options = ("--write-tree", "-z", "--name-only", "--no-messages", "--allow-unrelated-histories")
    result = git.run(folder, "merge-tree", *options, ours, theirs, accept=(0, 1))
    if not result.fields:
        raise git.GitError("merge-tree", result.errors)
    tree, *conflicts = result.fields
    return tree, conflicts or ["a renamed folder"] * result.status


def tree_of(folder: Path, revision: str) -> str | None:
    return resolve(folder, f"{revision}^{{tree}}")


def has_commit(folder: Path, commit: str) -> bool:
    return bool(resolve(folder, f"{commit}^{{commit}}"))


def contains(folder: Path, tip: str, commit: str) -> bool:
    """Whether `commit` is in `tip`'s history. False too if the repository lacks it."""
    return has_commit(folder, commit) and is_ancestor(folder, commit, tip)


def log(folder: Path, layout: str, *arguments: str) -> git.Output:
    """`git log` in this format, whatever the person's settings say of signatures."""
    return git.run(folder, "log", f"--format={layout}", "--no-show-signature", *arguments, "--")
