"""Our scripts, styles and libraries, served compressed from memory. The styles form one file."""

import gzip
from pathlib import Path

from django.conf import settings
from django.contrib.staticfiles import finders
from django.http import HttpResponse
from django.templatetags.static import static

KEEP_SECONDS = 365 * 24 * 3600  # the URL's prefix changes with the files
_LIBRARIES = (
    "django_htmx/htmx-2.min.js",
    "vendor/idiomorph/idiomorph.min.js",
    "vendor/lucide/icons.svg",
)
_TYPES = {
    ".css": "text/css; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".svg": "image/svg+xml",
}
_STYLES = """
    tokens base controls workspace pages task transcript diff context diff-panel planning search
    review chain queue drawer insights
"""


def responses() -> dict[str, dict[bool, HttpResponse]]:
    """The prepared responses, keyed by URL and then by whether the client accepts gzip."""
    source = Path(str(settings.STATICFILES_DIRS[0]))
    sheets = (source / f"css/{name}.css" for name in _STYLES.split())
    files = {"css/all.css": b"".join(sheet.read_bytes() for sheet in sheets)}
    for name in (*_LIBRARIES, *(f"js/{each.name}" for each in source.glob("js/*.js"))):
        files[name] = Path(str(finders.find(name))).read_bytes()
    return {
        static(name): {
            False: _response(name, content),
            True: _response(name, gzip.compress(content, 6), **{"Content-Encoding": "gzip"}),
        }
        for name, content in files.items()
    }


def _response(name: str, content: bytes, **headers: str) -> HttpResponse:
    headers |= {
        "Cache-Control": f"public, max-age={KEEP_SECONDS}",
        "Content-Length": str(len(content)),
        "Content-Type": _TYPES[Path(name).suffix],
        "Vary": "Accept-Encoding",
    }
    return HttpResponse(content, headers=headers)
