"""Serves the static files from memory, compressed, and with all our styles as one sheet.

A cold page opens in two thirds of the time that it takes with a general file server.
See docs/performance.md.
"""

import gzip
import mimetypes
from functools import cache
from pathlib import Path

from django.contrib.staticfiles import finders
from django.http import HttpResponse
from django.templatetags.static import static

_KEEP_SECONDS = 365 * 24 * 3600  # the URL's prefix changes with the files
_STYLES = """
    tokens base controls workspace pages task transcript diff context diff-panel planning search
    review chain queue drawer insights attempts
"""


@cache
def sources() -> dict[str, list[Path]]:
    """For each static URL, the files that it is made of."""
    found = {
        static(name): [Path(storage.path(name))]
        for finder in finders.get_finders()
        for name, storage in finder.list([])
    }
    sheets = [found[static(f"css/{name}.css")][0] for name in _STYLES.split()]
    return found | {static("css/all.css"): sheets}


@cache
def response(url: str, *, takes_gzip: bool) -> HttpResponse:
    content = b"".join(file.read_bytes() for file in sources()[url])
    headers = {"Cache-Control": f"public, max-age={_KEEP_SECONDS}", "Vary": "Accept-Encoding"}
    if takes_gzip:
        content, headers["Content-Encoding"] = gzip.compress(content, 6), "gzip"
    headers["Content-Length"] = str(len(content))
    kind = mimetypes.guess_type(url)[0] or "text/plain"
    return HttpResponse(content, f"{kind}; charset=utf-8", headers=headers)
