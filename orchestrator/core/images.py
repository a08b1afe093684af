from pathlib import Path

import filetype

# What browsers and models both read. Not SVG, which can hold scripts.
_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")


def media_type(content: bytes | Path) -> str:
    """Judged by content and never by name. Empty if it is no such image."""
    found: str = filetype.guess_mime(content) or ""
    return found if found in _TYPES else ""
