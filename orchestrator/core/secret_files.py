"""API keys and tokens. Each is a file that only we can read, and never in the database."""

import tempfile
from pathlib import Path

from django.conf import settings


def read(name: str) -> str:
    """Empty if there is none."""
    return _file(name).read_text() if _file(name).exists() else ""


def store(name: str, secret: str) -> None:
    file = _file(name)
    file.parent.mkdir(mode=0o700, exist_ok=True)
    # A temporary file is 0600 from the start, and the rename means nobody reads half a secret.
    with tempfile.NamedTemporaryFile("w", dir=file.parent, delete=False) as draft:
        draft.write(secret)
    Path(draft.name).replace(file)


def remove(name: str) -> None:
    _file(name).unlink(missing_ok=True)


def _file(name: str) -> Path:
    return Path(settings.HOME.keys, name)
