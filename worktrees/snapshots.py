"""Snapshots of a worktree's files and unfinished merge, and the refs that keep commits alive."""

from contextlib import AbstractContextManager
from pathlib import Path

from orchestrator.core import git, repository
from orchestrator.core.errors import Refusal
from worktrees import staging
from worktrees.models import Checkout
from worktrees.staging import Snapshot, SnapshotPurpose


def snapshot_files(
    checkout: Checkout, purpose: SnapshotPurpose
) -> AbstractContextManager[Snapshot]:
    """Snapshot the worktree, without the private files copied in, even if no longer ignored."""
    return staging.snapshot(checkout.folder, purpose, checkout.copied_files)


def nested_repository(path: str) -> Refusal:
    return Refusal(
        "nested_repository",
        f"{path} is a git repository of its own, so none of its files would land. "
        f"Ask the agent to remove {path}/.git, or to add it as a submodule.",
    )


def parents(checkout: Checkout) -> list[str]:
    """HEAD's commit, followed by the commits that an unfinished merge is bringing in."""
    if not (head := repository.resolve(checkout.folder, "HEAD")):
        raise Refusal("no_head", "The task's worktree is on a branch with no commit.")
    return [head, *merge_heads(checkout)]


def merge_heads(checkout: Checkout) -> list[str]:
    return repository.merge_heads(checkout.folder)


def incoming(checkout: Checkout, commit: str) -> list[str]:
    """The commits that were being merged when the checkpoint `commit` was made."""
    return git.run(checkout.folder, "rev-parse", f"{commit}^@").text.split()[1:]


def resume_merge(checkout: Checkout, commits: list[str]) -> None:
    """Restore git's state for an unfinished merge of `commits`, without changing the files."""
    if not commits:
        return
    options = ("--write-tree", "-z", "--no-messages", "HEAD", commits[0])
    merged, *stages = git.run(checkout.folder, "merge-tree", *options, accept=(0, 1)).paths
    # Unlike read-tree, reset keeps a sparse checkout sparse.
    git.run(checkout.folder, "reset", "--quiet", merged, "--", ".")
    paths = dict.fromkeys(each.partition("\t")[2] for each in stages)
    entries = [*(f"0 {'0' * len(merged)}\t{path}" for path in paths), *stages]
    git.run(checkout.folder, "update-index", "-z", "--index-info", stdin=git.nul_separated(entries))
    _merge_file(checkout).with_name("MERGE_MSG").write_text(f"Merge {commits[0]}\n")
    _merge_file(checkout).write_text("".join(f"{each}\n" for each in commits))


def _merge_file(checkout: Checkout) -> Path:
    return repository.git_dir(checkout.folder) / "MERGE_HEAD"


def ref(checkout: Checkout, name: str = "") -> str:
    return f"refs/orchestrator/tasks/{checkout.key}/{name}"


def keep_commit(checkout: Checkout, name: str, commit: str) -> None:
    git.run(checkout.project.folder, "update-ref", ref(checkout, name), commit)


def drop_refs(checkout: Checkout, name: str = "") -> None:
    """Delete the checkout's refs under `name`, or all of them if no name is given."""
    folder = checkout.project.folder
    commands = git.run(
        folder, "for-each-ref", "--format=delete %(refname)", ref(checkout, name)
    ).data
    git.run(folder, "update-ref", "--stdin", stdin=commands.decode())
