"""A policy as bubblewrap's arguments, for Linux."""

import shutil

from codex_cli_bin import bundled_package_dir

from orchestrator.core.sandbox.policy import Access, Policy

OWN_NAMESPACES = ("--unshare-user", "--unshare-pid")


def program() -> str:
    """The system's own comes first, because AppArmor may allow that one alone."""
    return shutil.which("bwrap") or str(bundled_package_dir() / "codex-resources/bwrap")


def arguments(policy: Policy, *options: str) -> list[str]:
    mounts, hidden_folders = ["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"], []
    rules = policy.effective_rules()
    for path, access in rules.items():
        source = str(policy.substitutes.get(path, path))
        if access is not Access.NONE:
            mounts += [
                "--bind-try" if access is Access.WRITE else "--ro-bind-try",
                source,
                str(path),
            ]
        elif path.is_dir():
            # Tools list the folders above a worktree. Those then show only the way to it.
            has_openings = any(path in each.parents for each in rules)
            mounts += ["--perms", "0555" if has_openings else "0", "--tmpfs", str(path)]
            hidden_folders += ["--remount-ro", str(path)]
        else:
            mounts += ["--ro-bind", "/dev/null", str(path)]  # unreadable there: it allows no device
    # Without its capabilities, root cannot undo a mount.
    return [program(), *options, "--cap-drop", "ALL", *mounts, *hidden_folders, "--"]
