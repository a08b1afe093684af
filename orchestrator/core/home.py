"""The data folder and what lives in it."""

import hashlib
import os
import secrets
import stat
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from filelock import FileLock
from platformdirs.unix import Unix

from orchestrator.core.errors import Refusal

UPGRADE_LOCK = "migrate"


def _default_folder() -> Path:
    """The XDG folder, on macOS too: the space in "Application Support" breaks native builds."""
    usual = Path(Unix("orchestrator").user_data_dir)
    earlier = Path.home() / "Library/Application Support/orchestrator"
    return earlier if earlier.is_dir() and not (usual / "secret-key").exists() else usual


@dataclass(frozen=True)
class Home:
    path: Path

    @classmethod
    def from_environment(cls) -> Self:
        chosen = os.environ.get("ORCH_HOME", "").strip()
        return cls(Path(chosen or _default_folder()).expanduser().resolve())

    @property
    def instance_id(self) -> str:
        """Tells this instance's cookies and processes from those of another, even of a copy."""
        return hashlib.sha256(bytes(self.path)).hexdigest()[:10]

    @property
    def database(self) -> Path:
        return self.path / "orchestrator.sqlite3"

    @property
    def database_mark(self) -> Path:
        """Ties the folder to its PostgreSQL database, if it has one."""
        return self.path / "postgresql-mark"

    @property
    def job_queue(self) -> Path:
        return self.path / "jobs.sqlite3"

    @property
    def address_file(self) -> Path:
        """Holds the URL that `serve` answers at, while it runs."""
        return self.path / "address"

    @property
    def client_token_file(self) -> Path:
        """Holds an API token for the shell client. Each start of `serve` makes a new one."""
        return self.path / "client-token"

    @property
    def presence_file(self) -> Path:
        """Touched every few seconds by an open tab that can notify the person."""
        return self.path / "presence"

    @property
    def backups(self) -> Path:
        return self.path / "backups"

    @property
    def checks(self) -> Path:
        return self.path / "checks"

    @property
    def clones(self) -> Path:
        return self.path / "repositories"

    @property
    def keys(self) -> Path:
        return self.path / "keys"

    @property
    def sandboxes(self) -> Path:
        return self.path / "sandboxes"

    @property
    def temporary(self) -> Path:
        """Holds each worktree's TMPDIR. It is under /tmp, since a socket's path must be short."""
        return Path("/tmp").resolve() / f"orch-{self.instance_id}"

    @property
    def trash(self) -> Path:
        return self.path / "trash"

    @property
    def uploads(self) -> Path:
        return self.path / "uploads"

    @property
    def locks(self) -> Path:
        return self.path / "locks"

    def lock_file(self, name: str) -> Path:
        return self.locks / hashlib.sha256(name.encode()).hexdigest()[:24]

    @property
    def terminal_notes(self) -> Path:
        """Has a file for each checkout whose session was continued in a terminal, until read."""
        return self.locks / "terminal-notes"

    @property
    def wakeups(self) -> Path:
        return self.locks / "wakeups"

    @property
    def process_notes(self) -> Path:
        return self.locks / "processes"

    @property
    def logs(self) -> Path:
        return self.path / "logs"

    @property
    def worktrees(self) -> Path:
        return self.path / "worktrees"

    def create(self) -> None:
        """Make the folder if need be, and close it to everyone but its owner."""
        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            if self.path.stat().st_mode & stat.S_ISVTX or self.path == Path.home().resolve():
                raise Refusal(
                    "shared_data_folder",
                    f"{self.path} is used for other things; set ORCH_HOME to a folder of its own.",
                )
            self.path.chmod(0o700)
            self.wakeups.mkdir(parents=True, exist_ok=True)
            self.logs.mkdir(exist_ok=True)
        except OSError as error:
            raise Refusal(
                "bad_data_folder", f"Cannot use {self.path} as the data folder: {error.strerror}."
            ) from error

    def secret_key(self) -> str:
        file = self.path / "secret-key"
        with FileLock(self.locks / "secret-key"):
            file.touch(mode=0o600)
            if not file.read_text():
                file.write_text(secrets.token_urlsafe(48))
            return file.read_text()
