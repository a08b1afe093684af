"""Guesses a check command from a repository's files. Nothing runs it until the person saves it."""

import re
from contextlib import suppress
from pathlib import Path

_NPM_TEST = rb'"test"\s*:\s*"(?!echo )'
# Each entry is a file, a pattern that it must contain, and the command. The first match wins.
_SIGNS = (
    ("bin/test", b"", "bin/test"),
    ("Makefile", rb"(?m)^check\s*:", "make check"),
    ("Makefile", rb"(?m)^test\s*:", "make test"),
    ("pnpm-lock.yaml", b"", "pnpm test"),
    ("yarn.lock", b"", "yarn test"),
    ("package.json", _NPM_TEST, "npm test"),
    ("Cargo.toml", b"", "cargo test"),
    ("go.mod", b"", "go test ./..."),
    ("uv.lock", b'name = "pytest"', "uv run pytest"),
    ("pyproject.toml", b"pytest", "python -m pytest"),
    ("pytest.ini", b"", "python -m pytest"),
    ("manage.py", b"django", "python manage.py test"),
)


def suggest(folder: Path) -> str:
    for name, sign, command in _SIGNS:
        with suppress(OSError):
            if (folder / name).is_file() and re.search(sign, (folder / name).read_bytes()):
                return command
    return ""
