"""The sandbox's policy for one checkout. Everything that runs its code gets the policy here."""

import json
import os
import shlex
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from django.conf import settings

from agents import registry
from orchestrator.core import folders, git, lfs, repository
from orchestrator.core.errors import Refusal
from orchestrator.core.sandbox import launching, probe
from orchestrator.core.sandbox.policy import Access, Policy
from projects.models import Project
from worktrees import inheritance, setup_hooks
from worktrees.models import Checkout, WorktreePreferences

NO_SANDBOX = "no_sandbox"

# Git deletes no ref without making a lock file at the top of its shared folder, and so could
# neither rebase nor stash. That folder is therefore writable, and what it holds is protected.
_SHARED_AND_WRITABLE = ("objects", "refs", "logs/refs", "lfs", "rr-cache", "reftable")
_SHARED_AND_PROTECTED = (
    *("HEAD", "index", "config", "config.worktree", "packed-refs"),
    *("refs/heads", "refs/tags", "refs/orchestrator", "logs/refs/heads"),
)
_TRANSIENT_FOLDERS = ("rebase-", "sequencer", "tmp", ".")
# Our own git follows these files, outside the sandbox.
_LINKS_TO_THE_REPOSITORY = ("commondir", "gitdir", "config.worktree")
_GIT_SETTINGS = {
    "commit.gpgSign": "false",  # the keys are hidden
    "tag.gpgSign": "false",
    "gc.auto": "0",
    "maintenance.auto": "false",
}


def is_confined(project: Project) -> bool:
    """False if the person chose full access, or to go on without a sandbox that cannot run."""
    if project.sandbox and probe.fault():
        return not WorktreePreferences.current().may_run_unconfined
    return project.sandbox


def require_sandbox(project: Project) -> None:
    if is_confined(project) and (fault := probe.fault()):
        raise Refusal(NO_SANDBOX, fault)


def policy_for(checkout: Checkout, *, is_read_only: bool = False) -> Policy | None:
    """None if the checkout's code is to run unconfined. Refuses if the sandbox cannot run."""
    project = Project.with_trash.get(pk=checkout.project_id)  # a path may have just been allowed
    require_sandbox(project)
    if not is_confined(project):
        return None
    folder, own = checkout.folder, repository.git_dir(checkout.folder)
    common, work = repository.common_dir(folder), Access.READ if is_read_only else Access.WRITE
    policy = (
        registry.base_policy(_make_temporary(checkout))
        .with_rules(Access.READ, [project.folder])
        .with_rules(work, [folder, own, common, *_own_branch(checkout, common)])
        .with_rules(work, (common / name for name in _SHARED_AND_WRITABLE))
        .with_rules(Access.READ, _protected(checkout, own, common))
        .with_rules(Access.WRITE, _large_files(folder, common))
        .with_rules(work, _made(project.writable_paths))
        .revealing(project.readable_paths)
    )
    git_settings = {**_GIT_SETTINGS, **inheritance.hook_settings(folder)}
    if repository.uses_reftable(common):
        git_settings |= _ref_guard(checkout, own, common)
    # Large files are pushed by us, with the logins that a pre-push hook lacks.
    variables = {**git.as_variable(git_settings), "GIT_LFS_SKIP_PUSH": "1"}
    return replace(policy, environment={**policy.environment, **variables})


@contextmanager
def policy_for_setup(checkout: Checkout, *, is_outside: bool = False) -> Iterator[Policy | None]:
    """Like `policy_for`, but git hooks can be installed, for this worktree alone."""
    policy = None if is_outside else policy_for(checkout)
    if policy and launching.CAN_SUBSTITUTE:
        with setup_hooks.private_settings(policy, checkout.folder) as with_copies:
            yield with_copies
    else:
        yield policy


def remove_leftovers(checkout: Checkout) -> None:
    for parent in (settings.HOME.temporary, settings.HOME.sandboxes):
        with suppress(OSError):
            folders.remove(parent / checkout.key)


def _make_temporary(checkout: Checkout) -> Path:
    (parent := settings.HOME.temporary).mkdir(mode=0o700, exist_ok=True)
    if (found := parent.lstat()).st_uid != os.getuid() or not stat.S_ISDIR(found.st_mode):
        raise Refusal("bad_temporary_folder", f"{parent} belongs to someone else. Remove it.")
    (folder := Path(parent, checkout.key)).mkdir(exist_ok=True)
    return folder


def _made(paths: list[Path]) -> list[Path]:
    """Only a path that exists can be opened, so a missing one is made, as a folder."""
    for path in paths:
        with suppress(OSError):
            path.mkdir(parents=True, exist_ok=True)
    return paths


def _own_branch(checkout: Checkout, common: Path) -> list[Path]:
    """The folder that holds the branch, and the branch's own reflog.

    Git moves no branch whose reflog it cannot write, which protects the others in that folder.
    """
    if not checkout.branch or repository.uses_reftable(common):
        return []
    ref = repository.branch_ref(checkout.branch)
    branch, log = common / ref, common / "logs" / ref
    _made([branch.parent, log.parent])  # packing refs removes empty folders
    with suppress(OSError):
        log.touch()
    return [branch.parent, log]


def _protected(checkout: Checkout, own: Path, common: Path) -> Iterator[Path]:
    _made([common / name for name in ("hooks", "info")])
    if not repository.uses_reftable(common):
        _made([common / name for name in ("refs/tags", "refs/orchestrator", "logs/refs/heads")])
    if not (own / "config.worktree").exists():
        (own / "config.worktree").touch()
    yield checkout.folder / ".git"
    yield from (own / name for name in _LINKS_TO_THE_REPOSITORY)
    for name in _SHARED_AND_PROTECTED:
        if name != "refs/heads" or "/" in checkout.branch or not checkout.branch:
            yield common / name
    for each in common.iterdir():
        is_open = each.name in _SHARED_AND_WRITABLE or each.name.startswith(_TRANSIENT_FOLDERS)
        if each.is_dir() and not is_open:
            yield each


def _large_files(folder: Path, common: Path) -> list[Path]:
    """Git LFS writes to its store even for `git status`."""
    return [lfs.store(folder).parent] if b"[lfs" in (common / "config").read_bytes() else []


def _ref_guard(checkout: Checkout, own: Path, common: Path) -> dict[str, str]:
    """A reftable holds every ref in the same files, so a hook refuses the other refs instead."""
    ref = shlex.quote(repository.branch_ref(checkout.branch))
    others = f"cut -d' ' -f3 | grep -vxF {ref} | grep -E '^refs/(heads|tags|orchestrator)/'"
    command = f'guard() {{ [ "$1" != prepared ] || ! {others}; }}; guard'
    text = (
        '[hook "orchestrator"]\nevent = reference-transaction\n'
        f"command = {json.dumps(command, ensure_ascii=False)}\n"
    )
    if not (file := own / "orchestrator-refs").exists() or file.read_text() != text:
        file.write_text(text)
    return {f"includeIf.gitdir:{each}.path": str(file) for each in (common, common / "worktrees/*")}
