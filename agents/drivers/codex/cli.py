"""Which Codex CLI runs."""

import os
import shutil
from pathlib import Path

from codex_cli_bin import bundled_codex_path

from orchestrator.core.errors import BadInput


def chosen() -> str | None:
    """The CLI that CODEX_CLI_PATH names, or None to use the bundled one."""
    if not (named := os.environ.get("CODEX_CLI_PATH", "").strip()):
        return None
    if not (found := shutil.which(Path(named).expanduser())):
        raise BadInput("bad_variable", f"CODEX_CLI_PATH is “{named}”, which is not a program.")
    return str(Path(found).absolute())


def path() -> str:
    return chosen() or str(bundled_codex_path())


def config_folder() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")
