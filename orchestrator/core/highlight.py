"""Source code as lines of safe, coloured HTML.

A lexer can take minutes over a few lines, so `lex` and `lines` are for helper processes only.
"""

from bisect import bisect
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from html import escape
from itertools import pairwise
from pathlib import PurePosixPath

from pygments import token
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name, get_lexer_for_filename
from pygments.util import ClassNotFound

from orchestrator.core.budgets.timer import OutOfTime, time_limit

Runs = list[tuple[str, str]]  # one line, as pieces of text and their CSS classes

# Past these, lexing takes long enough to notice, so the code is shown plain.
MOST_CHARACTERS = 200_000
LONGEST_LINE = 2_000

# These characters are invisible, so they get a label when they are the highlighted change.
_SIGNS = {
    ord(character): f'<i data-sign="{sign}"></i>{character}'
    for character, sign in (("\r", "CR"), ("\ufeff", "BOM"))
}
_CLASSES = {
    token.Comment: "c",
    token.Keyword: "k",
    token.Operator.Word: "k",
    token.String: "s",
    token.Number: "n",
    token.Keyword.Constant: "n",
    token.Name.Attribute: "n",
    token.Name.Builtin: "n",
    token.Name.Class: "f",
    token.Name.Decorator: "f",
    token.Name.Function: "f",
    token.Name.Tag: "t",
    token.Generic.Heading: "f",
    token.Generic.Subheading: "f",
    token.Generic.Inserted: "t",
    token.Generic.Deleted: "k",
}


@lru_cache(maxsize=256)
def for_language(name: str) -> Lexer | None:
    try:
        return get_lexer_by_name(name)
    except ClassNotFound:
        return None


@lru_cache(maxsize=256)
def for_path(path: str) -> Lexer | None:
    try:
        return get_lexer_for_filename(PurePosixPath(path).name)
    except ClassNotFound:
        return None


def lex(code: str, lexer: Lexer | None) -> list[Runs]:
    """One entry for each line of `code`, split as git splits: at line feeds only."""
    plain = code.split("\n")
    if lexer is None or _is_too_large(code):
        return [[("", line)] for line in plain]
    rows: list[Runs] = [[]]
    for _, kind, value in lexer.get_tokens_unprocessed(code + "\n"):
        for index, piece in enumerate(value.split("\n")):
            if index:
                rows.append([])
            row, name = rows[-1], _class_of(kind)
            if row and row[-1][0] == name == "":  # most pieces have no colour
                piece = row.pop()[1] + piece
            row.append((name, piece))
    rows += [[]] * (len(plain) - len(rows))
    # A reviewer must see the exact text, so a line that the lexer altered is shown plain.
    return [
        row if "".join(piece for _, piece in row) == line else [("", line)]
        for row, line in zip(rows, plain, strict=False)
    ]


def lex_files(path: str, codes: Sequence[str], seconds: float) -> list[Sequence[Runs]]:
    """Lex each version of a file. A version that is to be shown plain gets no lines."""
    found: list[Sequence[Runs]] = [() for _ in codes]
    with suppress(OutOfTime), time_limit(seconds):
        lexer = for_path(path)
        for index, code in enumerate(codes):
            if lexer and code and not _is_too_large(code):
                found[index] = lex(code, lexer)
    return found


def _is_too_large(code: str) -> bool:
    return len(code) > MOST_CHARACTERS or max(map(len, code.split("\n"))) > LONGEST_LINE


def paint(runs: Runs, marks: Sequence[tuple[int, int]] = ()) -> str:
    """Render one line as HTML. `marks` are the character ranges to wrap in `<mark>`."""
    edges, html, at = sorted(edge for span in marks for edge in span), [], 0
    for name, piece in runs:
        cuts = [at, *(edge for edge in edges if at < edge < at + len(piece)), at + len(piece)]
        for start, end in pairwise(cuts):
            part = escape(piece[start - at : end - at])
            is_marked = part and bisect(edges, start) % 2
            part = part.translate(_SIGNS) if is_marked else part
            part = f'<span class="{name}">{part}</span>' if name and part else part
            html.append(f"<mark>{part}</mark>" if is_marked else part)
        at += len(piece)
    return "".join(html)


def lines(code: str, lexer: Lexer | None) -> list[str]:
    return [paint(runs) for runs in lex(code, lexer)]


@lru_cache(maxsize=512)
def _class_of(kind: "token._TokenType") -> str:
    return next((_CLASSES[each] for each in reversed(kind.split()) if each in _CLASSES), "")
