"""Makes text from people, agents and repositories fit to store and show."""

import re

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_TERMINAL_CODES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")


def storable(text: str) -> str:
    """Replace NUL and lone surrogates, which JSON allows but a database does not."""
    return _UNSTORABLE.sub("\ufffd", text)


def without_terminal_codes(text: str) -> str:
    return _TERMINAL_CODES.sub("", text)


def clip(text: str, limit: int) -> str:
    """Keep the start and the end of a text that is too long, and say what was left out."""
    if len(text) <= limit:
        return text
    half = limit // 2
    return f"{text[:half]}\n[… {len(text) - 2 * half:,} characters left out …]\n{text[-half:]}"


def first_line(text: str, limit: int) -> str:
    line = " ".join(text.strip().partition("\n")[0].split())
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"


def listing(names: list[str], limit: int = 20) -> str:
    more = f" and {len(names) - limit} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + more


def fenced(text: str) -> str:
    """A Markdown code block that the text itself cannot close."""
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}\n{text.rstrip()}\n{fence}"


def quoted(tag: str, text: str, note: str = "") -> str:
    """Wrap text in a tag, for a prompt. The text cannot close the tag early."""
    attribute = f' note="{note}"' if note else ""
    return f"<{tag}{attribute}>\n{text.replace(f'</{tag}>', f'</ {tag}>')}\n</{tag}>"
