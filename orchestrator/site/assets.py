"""Readies the static files at start, so that a checkout needs no build step.

A browser fetches six files at a time, so the style sheets go as one, and a page names every module
that it needs, which would otherwise be found import by import.
"""

import gzip
import re
import shutil
from functools import cache
from pathlib import Path

from django.conf import settings
from django.contrib.staticfiles import finders

_STYLES = """
    tokens base controls workspace pages task transcript diff context diff-panel planning search
    review chain queue drawer insights
"""
_IMPORT = re.compile(r'^import .*?"\./([\w-]+\.js)";', re.MULTILINE)


def _source() -> Path:
    return Path(str(settings.STATICFILES_DIRS[0]))


@cache
def modules(name: str = "main.js") -> frozenset[str]:
    """That module, and all that it imports."""
    imported = _IMPORT.findall((_source() / "js" / name).read_text(encoding="utf-8"))
    return frozenset({f"js/{name}"}).union(*map(modules, imported))


def prepare() -> Path:
    """Returns a folder with the joined styles, and with a compressed copy beside each script."""
    folder = settings.HOME.static
    shutil.rmtree(folder, ignore_errors=True)
    sheets = (_source() / f"css/{name}.css" for name in _STYLES.split())
    files = {"css/all.css": b"".join(sheet.read_bytes() for sheet in sheets)}
    scripts = ("django_htmx/htmx-2.min.js", "vendor/idiomorph/idiomorph.min.js", *modules())
    for name in (*scripts, "vendor/lucide/icons.svg", "vendor/xterm/xterm.mjs"):
        files[name] = Path(str(finders.find(name))).read_bytes()
    for name, content in files.items():
        (file := folder / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)
        Path(f"{file}.gz").write_bytes(gzip.compress(content, 6))
    return Path(folder)
