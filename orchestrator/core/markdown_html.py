"""Converts Markdown in a helper process. Markup in the source stays text, and no image loads."""

import re
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from html import escape
from typing import Any
from urllib.parse import unquote

import nh3
from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token

from orchestrator.core import highlight
from orchestrator.core.budgets.timer import OutOfTime, time_limit

# A table pads its short rows, and a reference repeats its link, so a small source can mean a huge
# page. The first two limits are on top of what the source's length allows.
_SPARE_TOKENS = 5_000
_SPARE_CHARACTERS = 100_000
_MOST_GROWTH = 10
_MOST_TOKENS = 150_000
_DEEPEST = 100
_HAS_SCHEME = re.compile(r"//|[a-z]+:(?!\d)", re.IGNORECASE)


class _TooComplex(Exception):
    pass


def convert(source: str, seconds: float) -> str | None:
    """The HTML, or None if the source is too complex. Code is coloured in the time left over."""
    began = time.process_time()
    try:
        with time_limit(seconds):
            tokens = _parser.parse(source)
            _require_within_limits(tokens, _SPARE_CHARACTERS + _MOST_GROWTH * len(source))
    except _TooComplex:
        return None
    with suppress(OutOfTime), time_limit(began + seconds - time.process_time()):
        for block in (token for token in tokens if token.type == "fence"):
            lexer = highlight.for_language("".join(block.info.split()[:1]))
            block.meta["html"] = "\n".join(highlight.lines(block.content.removesuffix("\n"), lexer))
    # An empty result would read as a failure, yet a source of only references renders as nothing.
    return _cleaner.clean(_parser.renderer.render(tokens, _parser.options, {})) or "\n"


def _limit_tokens(state: StateBlock, *_: object) -> bool:
    """A block rule that matches nothing. It is tried before each block, and each table row."""
    if len(state.tokens) > min(_SPARE_TOKENS + 2 * len(state.src), _MOST_TOKENS):
        raise _TooComplex
    return False


def _require_within_limits(tokens: Sequence[Token], most_characters: int) -> None:
    depth = characters = 0
    for token in _flattened(tokens):
        depth += token.nesting
        characters += sum(len(str(value)) for value in token.attrs.values())
        if depth > _DEEPEST or characters > most_characters:
            raise _TooComplex


def _flattened(tokens: Sequence[Token]) -> Iterator[Token]:
    for token in tokens:
        yield token
        yield from token.children or ()


def _code_block(_renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    block = tokens[index]
    html = block.meta.get("html") or escape(block.content.removesuffix("\n"))
    return f'<pre class="code" tabindex="0"><code>{html}</code></pre>\n'


def _image_as_link(_renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    image = tokens[index]
    return f"<a {_target(str(image.attrs['src']))}>{escape(image.content or 'image')}</a>"


def _link(_renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    link = tokens[index].attrs
    title = f' title="{escape(str(link["title"]))}"' if "title" in link else ""
    return f"<a {_target(str(link['href']))}{title}>"


def _target(address: str) -> str:
    """A path names one of the repository's files. A page that knows the worktree links to it."""
    if _HAS_SCHEME.match(address):
        return f'href="{escape(address)}"'
    return f'data-path="{escape(unquote(address))}"'


_parser = MarkdownIt("js-default", {"breaks": True})
_parser.block.ruler.before("table", "limit_tokens", _limit_tokens, {"alt": ["blockquote"]})
_parser.add_render_rule("fence", _code_block)
_parser.add_render_rule("image", _image_as_link)
_parser.add_render_rule("link_open", _link)
_cleaner = nh3.Cleaner(
    tags=nh3.ALLOWED_TAGS - {"img"},
    attributes={
        "a": {"href", "title", "data-path"},
        "ol": {"start"},
        "pre": {"class", "tabindex"},
        "span": {"class"},
    },
    url_schemes={"http", "https", "mailto"},
    url_relative="deny",
    set_tag_attribute_values={"a": {"target": "_blank"}},
)
