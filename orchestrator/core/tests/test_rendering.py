import html
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from orchestrator.core import highlight, markdown, patches

code = st.text(alphabet="ab <>&\"'#\\`\n\r\t\f\u2028é(", max_size=60)


def test_markdown_renders_lists_tables_and_coloured_code():
    rendered = markdown.render("- **one**\n\n|a|\n|-|\n|b|\n\n```python\ndef f(): ...\n```")
    assert "<li><strong>one</strong></li>" in rendered
    assert "<td>b</td>" in rendered
    assert '<span class="k">def</span>' in rendered


@pytest.mark.parametrize(
    "source",
    [
        "<script>alert(1)</script>",
        '<b hx-post="/logout">x</b>',
        "[x](javascript:alert(1))",
        '```"><script>\n<script>\n```',
        "[x](/api/projects)",
    ],
)
def test_markup_in_markdown_stays_text(source):
    assert not re.search(r"<script|<b |href=", markdown.render(source))


def test_an_image_becomes_a_link():
    rendered = markdown.render("![chart](https://example.invalid/a.png)")
    assert "<img" not in rendered
    assert re.search(
        r'<a href="https://example.invalid/a.png"[^>]*noreferrer[^>]*>chart</a>', rendered
    )


@given(code, st.sampled_from(["python", "html", "markdown", "console", "yaml", "none"]))
def test_highlighting_never_changes_a_line(source, language):
    lines = highlight.lines(source, highlight.for_language(language))
    assert [html.unescape(re.sub("<[^>]*>", "", line)) for line in lines] == source.split("\n")


def test_patch_lines_are_numbered_and_may_look_like_headers():
    lines = patches.parse("a.txt\n@@ -4,2 +7,2 @@ def f\n same\n--- old\n+++ new\n\\ No newline\n")
    assert [(line.kind, line.text, line.old, line.new) for line in lines] == [
        ("heading", "a.txt", None, None),
        ("heading", "@@ -4,2 +7,2 @@ def f", None, None),
        ("context", "same", 4, 7),
        ("removed", "-- old", 5, None),
        ("added", "++ new", None, 8),
        ("note", "No newline", None, None),
    ]


@given(code.filter(bool))
def test_a_whole_file_patch_holds_the_whole_file(content):
    lines = patches.parse(patches.whole_file(content, "+"))
    assert "\n".join(line.text for line in lines if line.new) == content.removesuffix("\n")
