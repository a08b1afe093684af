"""Proves that the sandbox works on this machine, by trying what it must allow and refuse."""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from orchestrator.core.sandbox import bubblewrap, launching
from orchestrator.core.sandbox.policy import Access, Policy

_RETRY_SECONDS = 3
_TRIALS = "echo > allowed/file; echo > forbidden; cat hidden/secret"
_APPARMOR_RULE = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")

_results: dict[str, tuple[str, float]] = {}  # by program: its fault, and when that was found


def fault() -> str:
    """Why the sandbox cannot be used and how to mend it, or an empty string if it works."""
    found, when = _results.get(program := bubblewrap.program(), (None, 0.0))
    if found is None or (found and time.monotonic() > when + _RETRY_SECONDS):
        try:
            cause = _try()
        except (OSError, subprocess.SubprocessError) as error:
            cause = str(error)
        found = cause and f"The sandbox cannot run here: {cause.rstrip('.')}. {_remedy()}"
        _results[program] = found, time.monotonic()
    return found


def _try() -> str:
    with tempfile.TemporaryDirectory(prefix="orchestrator-") as scratch:
        allowed, hidden = Path(scratch, "allowed"), Path(scratch, "hidden")
        allowed.mkdir()
        hidden.mkdir()
        (hidden / "secret").write_text("secret")
        policy = (
            Policy(allowed).with_rules(Access.WRITE, [allowed]).with_rules(Access.NONE, [hidden])
        )
        tried = subprocess.run(
            [*launching.prefix(policy), "/bin/sh", "-c", _TRIALS],
            cwd=scratch,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=20,
        )
        if not (allowed / "file").exists():
            return tried.stderr.strip().partition("\n")[0] or "it refused a write that is allowed"
        if Path(scratch, "forbidden").exists():
            return "it let a forbidden write through"
        return "it let a forbidden read through" if tried.stdout else ""


def _remedy() -> str:
    if sys.platform != "linux":
        return "Start Orchestrator outside any other sandbox, since they do not nest."
    if Path("/.dockerenv").exists() or Path("/run/.containerenv").exists():
        return (
            "Start the container with `--security-opt seccomp=unconfined --security-opt "
            "apparmor=unconfined --security-opt systempaths=unconfined`, as compose.yaml does."
        )
    with suppress(OSError):
        if _APPARMOR_RULE.read_text().strip() == "1":
            return (
                "Run `sudo apt install bubblewrap apparmor-profiles`, then `sudo cp "
                "/usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/`, "
                "then `sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict`."
            )
    return (
        "Install your system's bubblewrap package, and allow user namespaces with "
        "`sudo sysctl user.max_user_namespaces=15000 kernel.unprivileged_userns_clone=1`."
    )
