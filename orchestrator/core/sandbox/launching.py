"""The one way to start other people's code: agents' commands, setup, checks, services, hooks."""

import hashlib
import json
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from django.conf import settings

from orchestrator.core.sandbox import bubblewrap, seatbelt
from orchestrator.core.sandbox.policy import Policy

CAN_SUBSTITUTE = _IS_LINUX = sys.platform == "linux"

# As its namespace's first process it cannot be killed from inside. It ends when its input does.
_KEEP_NAMESPACE = ("bash", "-c", "trap '' CHLD; echo; exec cat")


def prefix(policy: Policy | None, options: Sequence[str] = bubblewrap.OWN_NAMESPACES) -> list[str]:
    """What to put before a command to run it under `policy`. None means no sandbox."""
    if policy is None:
        return []
    unset = [part for name in sorted(policy.withheld) for part in ("-u", name)]
    variables = [f"{name}={value}" for name, value in policy.environment.items()]
    sandbox = bubblewrap.arguments(policy, *options) if _IS_LINUX else seatbelt.arguments(policy)
    return ["/usr/bin/env", *unset, *variables, *sandbox]


def prefix_with_own_session(policy: Policy | None) -> list[str]:
    """For a child in our own process group, all of which its `kill 0` would otherwise reach."""
    return prefix(policy, [*bubblewrap.OWN_NAMESPACES, "--new-session"])


@contextmanager
def shared_prefix(policy: Policy | None, environment: Mapping[str, str]) -> Iterator[list[str]]:
    """A prefix for commands that may signal each other's processes, which end with the block.

    With it, an agent can start a server in one command, and stop it in a later one.
    """
    if policy is None or not _IS_LINUX:
        yield prefix(policy)
        return
    with tempfile.TemporaryFile() as about:
        options = [*bubblewrap.OWN_NAMESPACES, "--as-pid-1", "--info-fd", str(about.fileno())]
        with subprocess.Popen(
            [*prefix(policy, options), *_KEEP_NAMESPACE],
            cwd="/",
            env={**os.environ, **environment},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            pass_fds=[about.fileno()],
            start_new_session=True,
        ) as keeper:
            assert keeper.stdout
            is_up = keeper.stdout.readline()
            about.seek(0)
            yield (is_up and _joining(policy, json.load(about)["child-pid"])) or prefix(policy)


def _joining(policy: Policy, pid: int) -> list[str] | None:
    """The prefix that joins that process's namespaces, unless the system forbids joining."""
    opening = f'exec "$@" 8</proc/{pid}/ns/user 9</proc/{pid}/ns/pid'
    joining = ["/bin/sh", "-c", opening, "sh", *prefix(policy, ["--userns", "8", "--pidns", "9"])]
    trial = subprocess.run([*joining, "true"], cwd="/", capture_output=True, timeout=60)
    return None if trial.returncode else joining


def scripts_folder(policy: Policy) -> Path:
    """In the data folder, where nothing confined can write, and which allows running programs."""
    return Path(settings.HOME.sandboxes, policy.temporary.name)


def write_scripts(policy: Policy, commands: Mapping[str, Sequence[str]]) -> Path:
    """A folder with a script for each name, which runs its command with the script's arguments.

    The folder is named by its content, so no script changes while another process runs it.
    """
    texts = {name: f'#!/bin/sh\nexec {shlex.join(each)} "$@"\n' for name, each in commands.items()}
    folder = scripts_folder(policy) / hashlib.sha256(ascii(texts).encode()).hexdigest()[:16]
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            (draft := Path(scratch, "draft")).mkdir()
            for name, text in texts.items():
                (draft / name).write_bytes(os.fsencode(text))
                (draft / name).chmod(0o700)
            try:
                draft.rename(folder)
            except OSError:
                if not folder.exists():  # otherwise another thread has just written the same
                    raise
    return folder
