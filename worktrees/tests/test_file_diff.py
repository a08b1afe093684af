import html
import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from worktrees.diffs import file_diff, words

lines = st.lists(st.sampled_from(["a", "b = 1", "b = 2", "<c>", "", "@@ x", "d\r"]), max_size=12)
texts = st.tuples(lines, lines, st.integers(0, 80), st.sampled_from(["", "\n"]))


def blob(repo, text):
    repo.write({"blob": text})
    return repo.git("hash-object", "-w", "blob")


def unfolded(diff, rows):
    for row in rows:
        yield from unfolded(diff, diff.reveal(row.gap)) if row.gap else [row]


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(texts, texts)
def test_with_every_gap_opened_the_rows_are_both_files(repo, one, other):
    middle = [f"same {number}" for number in range(one[2])]
    old, new = (
        "\n".join([*start, *middle, *end]) + ending for start, end, _, ending in (one, other)
    )
    diff = file_diff.read(repo.path, "a.py", blob(repo, old), blob(repo, new))
    rows = list(unfolded(diff, diff.page(0)))
    for side, (name, text) in enumerate((("old", old), ("new", new))):
        expected = list(enumerate(text.removesuffix("\n").split("\n") if text else [], 1))
        for shown in (rows, [pair[side] for pair in file_diff.side_by_side(rows) if pair[side]]):
            numbered = [
                (getattr(row.line, name), html.unescape(re.sub("<[^>]*>", "", row.html)))
                for row in shown
            ]
            assert [each for each in numbered if each[0]] == expected


@pytest.mark.parametrize(
    ("old", "new", "marked"),
    [
        ("total = price * 2", "total = price * count", (["2"], ["count"])),
        ("return a", "import something.else", ([], [])),
        ("x " * 3000 + "old end", "x " * 3000 + "new end", (["old"], ["new"])),
    ],
)
def test_changed_words_are_marked_where_the_lines_are_alike(old, new, marked):
    spans = words.changed(old, new)
    assert (
        tuple([text[a:b] for a, b in each] for text, each in zip((old, new), spans, strict=True))
        == marked
    )


@pytest.mark.parametrize(
    ("old", "new", "sign"),
    [
        (b"a\r\n", b"a\n", 'data-sign="CR"'),
        (b"\r\n", b"\n", 'data-sign="CR"'),
        (b"\xef\xbb\xbfa\n", b"a\n", 'data-sign="BOM"'),
        (b"caf\xe9 noir\n", b"caf\xe8 noir\n", "xe9</mark>"),
    ],
)
def test_a_change_that_has_no_glyph_can_still_be_seen(repo, old, new, sign):
    blobs = []
    for content in (old, new):
        (repo.path / "a.txt").write_bytes(content)
        blobs.append(repo.git("hash-object", "-w", "a.txt"))
    removed, added = file_diff.read(repo.path, "a.txt", *blobs).page(0)
    assert (sign in removed.html, sign in added.html) == (True, False)
