"""Markdown as safe HTML: markup in the source stays text, and no image is loaded."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import nh3
from django.utils.html import format_html
from django.utils.safestring import SafeString
from markdown_it import MarkdownIt
from markdown_it.token import Token

from orchestrator.core import highlight


def _code_block(code: str, language: str, _attributes: str) -> str:
    lines = highlight.lines(code.removesuffix("\n"), highlight.for_language(language))
    return '<pre class="code" tabindex="0"><code>' + "\n".join(lines) + "</code></pre>"


def _image_as_link(_renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    image = tokens[index]
    return format_html('<a href="{}">{}</a>', image.attrs["src"], image.content or "image")


_parser = MarkdownIt("js-default", {"breaks": True, "highlight": _code_block})
_parser.add_render_rule("image", _image_as_link)
_cleaner = nh3.Cleaner(
    tags=nh3.ALLOWED_TAGS - {"img"},
    attributes={
        "a": {"href", "title"},
        "ol": {"start"},
        "pre": {"class", "tabindex"},
        "span": {"class"},
    },
    url_schemes={"http", "https", "mailto"},
    # A relative link names one of the repository's files, but would point at one of our pages.
    url_relative="deny",
    set_tag_attribute_values={"a": {"target": "_blank"}},
)


@lru_cache(maxsize=256)
def render(source: str) -> SafeString:
    return SafeString(_cleaner.clean(_parser.render(source)))
