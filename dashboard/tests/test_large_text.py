"""Files, patches and replies that are far larger than usual."""

import html
import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from agents import tool_use
from orchestrator.core import git, patches
from reviews import second_opinions
from tasks.templatetags import task_display
from worktrees.changes import FileChange, Side
from worktrees.diffs import file_diff, listing, words


def blob(repo, content):
    (repo.path / "blob").write_bytes(content if isinstance(content, bytes) else content.encode())
    return repo.git("hash-object", "-w", "blob")


def read(repo, old, new, path="a.txt"):
    blobs = ["" if content is None else blob(repo, content) for content in (old, new)]
    return file_diff.read(repo.path, path, *blobs)


def text_of(row):
    return html.unescape(re.sub("<[^>]*>", "", row.html))


@pytest.fixture
def bytes_read(monkeypatch):
    """The size of each output of git's."""
    sizes, run = [], git.run

    def counted(*arguments, **options):
        sizes.append(len((output := run(*arguments, **options)).data))
        return output

    monkeypatch.setattr(git, "run", counted)
    return sizes


lines = st.lists(
    st.sampled_from(["a", "+b", "-c", "", "@@ -1 +1 @@", "\\ d", *"efgh"]), max_size=40
)


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(lines, st.lists(st.integers(0, 39)), st.sampled_from(["", "\n"]), st.integers(1, 9))
def test_pages_of_any_size_join_up_into_the_same_rows(repo, monkeypatch, old, edits, ending, size):
    new = [
        f"new {at}" if at in edits else line for at, line in enumerate(old) if at + 1 not in edits
    ]
    diff = read(repo, "\n".join(old) + "\n", "\n".join(new) + ending)
    whole = [(row.line, row.gap) for row in diff.page(0)]
    with monkeypatch.context() as patch:
        patch.setattr(file_diff, "PAGE_LINES", size)
        rows = [row for start in range(0, diff.length or 1, size) for row in diff.page(start)]
    assert [(row.line, row.gap) for row in rows] == whole


def test_of_a_huge_file_only_the_start_is_read_and_its_first_lines_show(repo, bytes_read):
    diff = read(repo, None, "".join(f"{number:099}\n" for number in range(1000)) * 400)
    assert [text_of(row) for row in diff.page(0)] == [f"{number:099}" for number in range(500)]
    assert "too large to show in full (38.1\xa0MB)" in diff.notice
    assert max(bytes_read) == file_diff.START_BYTES


def test_a_change_to_a_file_of_too_many_lines_says_that_it_is_not_shown(repo):
    diff = read(repo, "a\n" * 1_000_001, "a\n" * 1_000_001 + "b\n")
    assert "its changes are not shown" in diff.notice
    assert {row.line.kind for row in diff.page(0)} == {"context"}


@pytest.mark.parametrize("megabytes", [3, 40])
def test_a_huge_line_is_cut_and_says_so(repo, megabytes):
    [row] = read(repo, None, "é" * 2**19 * megabytes + "\n").page(0)
    assert re.fullmatch(r"é+\[… .*left out …\]", text_of(row))
    assert len(row.html) < 100_000


def test_a_change_deep_in_a_huge_line_is_what_shows_of_it(repo):
    old, new = ("x " * 500_000 + word + " y" * 500_000 + "\n" for word in ("old", "new"))
    removed, added = read(repo, old, new).page(0)
    assert ("<mark>old</mark>" in removed.html, "<mark>new</mark>" in added.html) == (True, True)
    assert text_of(added).count("left out") == 2


def test_a_page_of_many_long_lines_stays_small(repo):
    rows = read(repo, None, ("x" * 50_000 + "\n") * 500).page(0)
    assert (len(rows), sum(len(row.html) for row in rows) < 1_100_000) == (500, True)


def test_a_file_that_is_costly_to_colour_is_shown_plain(repo):
    rows = read(repo, None, "/* a\n" * 39_000, "a.js").page(0)
    assert {row.html for row in rows} == {"/* a"}


def test_a_huge_image_is_neither_read_nor_served(project, repo, browser_client, bytes_read):
    image = b"\x89PNG\r\n\x1a\n" + bytes(file_diff.MOST_IMAGE_BYTES)
    [binary] = read(repo, None, image).binaries.values()
    assert (binary.size, binary.is_image) == (len(image), False)
    assert max(bytes_read) == file_diff.START_BYTES
    answer = browser_client.get(f"/tasks/{project.create().id}/blob", {"id": binary.blob})
    assert (answer.status_code, "over 32 MB" in answer.text) == (400, True)


def test_lines_that_there_is_no_time_to_compare_are_marked_between_their_common_ends():
    pair = ("a old b old c", "a new b new c")
    assert words.changed_in_each([pair], seconds=0) == [([(2, 11)], [(2, 11)])]


def test_a_long_tool_diff_has_few_rows_and_hides_nothing():
    rows = task_display.patch_rows(patches.whole_file("a\n" * 50_000 + "<last>\n", "+"))
    assert len(rows) == task_display.MOST_PATCH_ROWS + 2
    assert rows[-1].html.endswith("+&lt;last&gt;\n")


def test_an_edit_that_is_costly_to_compare_is_shown_as_a_replacement():
    old = "".join(f"{number % 150}\n" for number in range(30_000))
    new = "".join(f"{number % 150}\nx{number}\n" for number in range(30_000))
    kinds = {line.kind for line in patches.parse(tool_use.diff_between(old, new))}
    assert kinds == {"heading", "removed", "added"}


def test_a_small_edit_of_a_long_text_is_still_shown_as_one():
    old = "".join(f"{number}\n" for number in range(3000))
    assert tool_use.diff_between(old, f"{old}more\n").count("\n") == 5


def test_a_reviewers_long_lines_are_searched_for_findings_in_one_pass():
    reply = " " * 500_000 + "\na:1" + "*" * 500_000 + "\n- `a.py:3`: wrong"
    assert second_opinions._FINDING.findall(reply) == [("a.py", "3", "wrong")]


def test_the_tree_of_a_very_deep_path_stops_nesting():
    side = Side("d/" * 1500 + "a.txt", "100644", "")
    [folder] = listing.tree(
        listing.entries([FileChange("added", side, side, 1, 0)], "", {})
    ).folders
    assert [entry.name for entry in folder.entries] == ["a.txt"]


def test_a_long_to_do_list_is_cut_and_says_so(project):
    [todos] = project.run("@todo " + " | ".join(["item"] * 1000)).texts("todos")
    assert todos.endswith("item\n[ ] … and 800 more")
