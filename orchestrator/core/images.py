from pathlib import Path

import filetype

# What browsers and models both read. Not SVG, which can hold scripts.
_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")


def media_type(content: bytes | Path) -> str:
    """The image's media type, judged by content and not by name. Empty if it is not supported."""
    found: str = filetype.guess_mime(content) or ""
    return found if found in _TYPES else ""
