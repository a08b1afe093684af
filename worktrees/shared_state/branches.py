"""Puts back a branch that was changed behind git's back.

The sandbox must let a task write to the folder that holds its branch, and others may be there too.
Git refuses to move those, since it cannot write their reflogs. So a branch that has changed and no
longer agrees with its reflog was overwritten or deleted from a sandbox, and not by the person.
"""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from django.db.models import Q

from orchestrator.core import git, repository
from worktrees import snapshots
from worktrees.models import Checkout


def read(checkout: Checkout) -> dict[str, str]:
    """The content of each branch's file in that folder, by the branch's name."""
    heads, found = repository.common_dir(checkout.project.folder) / "refs/heads", {}
    # Before a task's first turn, its branch has yet to be named.
    own = checkout.branch_name or f"{checkout.project.branch_prefix}task"
    for file in (heads / own).parent.rglob("*"):
        with suppress(OSError):  # a folder, or a file that has just gone
            found[str(file.relative_to(heads))] = file.read_text(errors="replace").strip()
    return found


def put_back(checkout: Checkout, before: Mapping[str, str], during: str) -> None:
    original, now = checkout.project.folder, read(checkout)
    for branch in sorted({name for name, _ in before.items() ^ now.items()}):
        ref = repository.branch_ref(branch)
        file = repository.common_dir(original) / ref
        logged = _last_logged(repository.common_dir(original) / "logs" / ref)
        if not logged or logged == now.get(branch) or Path(f"{file}.lock").exists():
            continue
        if (found := repository.branch_tip(original, branch)) == logged:
            continue
        if found and not _is_ours_to_guard(checkout, branch):
            continue  # a few git libraries, which the person may use, write no reflog
        news = f"During {during}, the branch {branch} was {'moved' if found else 'deleted'}."
        with suppress(git.GitError):  # it has moved again, or another watch has put it back
            if found:
                snapshots.keep_commit(checkout, f"left/{found}", found)
            elif branch in now:
                file.unlink(missing_ok=True)  # git cannot replace a file that it cannot read
            git.run(
                original, "update-ref", "-m", "orchestrator: put back", ref, logged, found or ""
            )
            for each in {checkout, *checkout.project.checkouts.filter(branch=branch)}:
                each.notify(f"{news} It is back at {logged[:8]}.", for_agent=True)


def _is_ours_to_guard(checkout: Checkout, branch: str) -> bool:
    return checkout.project.checkouts.filter(Q(branch=branch) | Q(base_branch=branch)).exists()


def _last_logged(log: Path) -> str | None:
    with suppress(OSError, IndexError):
        return log.read_bytes().splitlines()[-1].split()[1].decode(errors="replace")
    return None
