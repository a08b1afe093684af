"""Markdown as safe HTML, or as plain text where formatting it would cost too much."""

import hashlib
import sys

from django.utils.html import format_html
from django.utils.safestring import SafeString

from orchestrator.core import markdown_html
from orchestrator.core.budgets import helpers
from orchestrator.core.budgets.cache import SizedCache
from orchestrator.core.text import clip

MOST_CHARACTERS = 2**20  # as many as a reviewed document can have
_LEAST_SECONDS, _MOST_SECONDS = 0.4, 1.5
_CHARACTERS_PER_SECOND = 100_000
_ENTRY_BYTES = 1000  # what an entry of the cache counts for, besides its HTML

_rendered = SizedCache[str](4 * 2**20, lambda html: _ENTRY_BYTES + sys.getsizeof(html))


def render(source: str) -> SafeString:
    if not source:
        return SafeString("")
    html = _formatted(str(source)) if len(source) <= MOST_CHARACTERS else ""
    if html:
        return SafeString(html)
    return format_html(
        '<p class="hint">{}</p><div class="as-typed">{}</div>',
        "This is too large or too complex to format, so it is shown as plain text.",
        clip(source, MOST_CHARACTERS),
    )


def _formatted(source: str) -> str:
    """The HTML, or an empty string if formatting exceeds its budget."""
    wanted = min(_LEAST_SECONDS + len(source) / _CHARACTERS_PER_SECOND, _MOST_SECONDS)
    with helpers.granted(wanted) as seconds:
        return _rendered.get(
            hashlib.sha256(source.encode(errors="replace")).digest(),
            lambda: helpers.run(markdown_html.convert, source, seconds) or "",
            keep=seconds == wanted,  # with more time, the result might be better
        )
