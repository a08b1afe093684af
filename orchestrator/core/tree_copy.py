import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from orchestrator.core import git


@contextmanager
def temporary_copy(folder: Path, tree: str) -> Iterator[Path]:
    """A temporary copy of a tree's files. Links become plain files, so none leads out of it."""
    with tempfile.TemporaryDirectory(prefix="orchestrator-") as scratch:
        copy = Path(scratch, "files")
        copy.mkdir()
        elsewhere = {"GIT_INDEX_FILE": f"{scratch}/index", "GIT_LFS_SKIP_SMUDGE": "1"}
        git.run(folder, "read-tree", "--no-sparse-checkout", tree, env=elsewhere)
        git.run(
            folder,
            "checkout-index",
            *("--all", f"--prefix={copy}/"),
            config={"core.symlinks": "false"},
            env=elsewhere,
            timeout=git.SLOW_SECONDS,
        )
        yield copy
