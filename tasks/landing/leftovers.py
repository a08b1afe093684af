"""Takes back what a failed fast-forward wrote into the person's checkout.

Git writes a merge's files one by one, and leaves those it has written if a filter fails or it is
killed. Only a file that was clean before, and now holds the merge's very content, is touched.
"""

import os
import tempfile
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from orchestrator.core import git
from tasks.worktrees import changes


def own_paths(checkout: Path, old: str, new: str) -> list[str]:
    """Of the paths that the merge changes, those where the person has something of their own."""
    listing = ("--name-only", "--no-renames", "-z")
    edited = {
        *git.run(checkout, "diff", *listing).fields,
        *git.run(checkout, "diff", "--cached", *listing).fields,
    }
    return [
        file.path
        for file in changes.between(checkout, old, new, "--no-renames")
        # An untracked file in the way, or a tracked one that a sparse checkout leaves out.
        if file.path in edited or bool(file.old.object_id) != os.path.lexists(checkout / file.path)
    ]


def take_back(checkout: Path, old: str, new: str, own: Collection[str]) -> None:
    files = [
        each for each in changes.between(checkout, old, new, "--no-renames") if each.path not in own
    ]
    ours = _holding(checkout, [file.new for file in files if file.new.blob])
    written = [
        file for file in files if file.path in ours or not os.path.lexists(checkout / file.path)
    ]
    entries = "".join(_entry(file.old, absent=file.new) for file in written)
    # If git got as far as the index, that is put back too. A locked index means that it did not.
    if git.run(
        checkout, "update-index", "-z", "--index-info", stdin=entries, accept=git.ANY_STATUS
    ).status:
        return
    for file in written:
        if not file.old.object_id and file.path in ours:
            (checkout / file.path).unlink()
            with suppress(OSError):
                os.removedirs((checkout / file.path).parent)
    paths = "".join(f"{file.path}\0" for file in written if file.old.blob)
    options = ("--force", "--index", "-z", "--stdin")
    git.run(
        checkout,
        "checkout-index",
        *options,
        stdin=paths,
        timeout=git.SLOW_SECONDS,
        accept=git.ANY_STATUS,
    )


def _holding(checkout: Path, sides: list[changes.Side]) -> set[str]:
    """The paths whose files hold just that, as git would compare them."""
    with tempfile.TemporaryDirectory(prefix="orchestrator-") as scratch:
        env = {"GIT_INDEX_FILE": f"{scratch}/index"}
        entries = "".join(_entry(side, absent=side) for side in sides)
        git.run(checkout, "update-index", "-z", "--index-info", stdin=entries, env=env)
        git.run(checkout, "update-index", "-q", "--refresh", env=env, accept=git.ANY_STATUS)
        differing = git.run(checkout, "diff-files", "--name-only", "-z", env=env).fields
    return {side.path for side in sides} - set(differing)


def _entry(side: changes.Side, absent: changes.Side) -> str:
    """An index entry. Mode 0 removes the path, and takes any object id."""
    return f"{side.mode} {side.object_id or absent.object_id}\t{side.path}\0"
