"""What makes a diff quick to read: whitespace, repeats, moved lines, and taking a file back."""

import re

import pytest

from worktrees.diffs import file_diff

BODY = "".join(f"value_{n} = compute_something({n})\n" for n in range(12))


@pytest.fixture
def work(api, repo):
    def work(before, after):
        repo.commit(before)
        return api.add_project(repo).with_work(after)

    return work


def counts(diff):
    return {each["path"]: (each["additions"], each["deletions"]) for each in diff["files"]}


def test_whitespace_can_be_ignored(work):
    after = {"a": "  one\n  TWO\n", "b": "\tone\r\n", "é c": "new\n", "new": BODY + " x\n"}
    task = work({"a": "one\ntwo\n", "b": "one\n", "old": BODY + "x\n"}, after)
    (task.worktree.path / "old").unlink()
    whole, quiet = task.get("diff"), task.get("diff?whitespace=ignore")
    assert counts(whole) == {"a": (2, 2), "b": (1, 1), "new": (1, 1), "é c": (1, 0)}
    assert counts(quiet) == {"a": (1, 1), "b": (0, 0), "new": (0, 0), "é c": (1, 0)}
    assert quiet["tree"] == whole["tree"]


def test_only_files_with_exactly_the_same_edit_fold(work, browser_client):
    before = {name: f"{name}\n" for name in "abcdef"} | {"g": "\0one", "h": "\0two"}
    after = {name: f"# Header\n{name}\n" for name in "abc"} | {"g": "\0three", "h": "\0four"}
    after |= {"d": "# Header \nd\n", "e": "# Header\ne\nmore\n", "f": "# Header\nf\n"}
    task = work(before, after)
    (task.worktree.path / "f").chmod(0o755)
    assert task.get("diff")["repeats"] == [{"paths": ["a", "b", "c"]}]
    page = browser_client.get(f"/tasks/{task.id}/diff").text
    assert ("in 3 files" in page, page.count('class="file"')) == (True, 6)


def rows_of(repo, old, new):
    blobs = [
        repo.commit({"a.py": each}) and repo.git("rev-parse", "HEAD:a.py") for each in (old, new)
    ]
    return file_diff.read(repo.path, "a.py", *blobs).page(0)


@pytest.mark.parametrize("line", [0, 5])
def test_one_word_stands_out_in_a_reindented_block(repo, line):
    edited = BODY.replace(f"something({line})", f"otherwise({line})")
    rows = rows_of(repo, BODY, "if ready:\n" + "".join(f"    {x}\n" for x in edited.splitlines()))
    loud = [row for row in rows if row.line.kind == "added" and not row.sameness]
    assert [row.line.new for row in loud] == [1, line + 2]
    assert loud[1].html.count("<mark>") == 1
    assert "<mark>compute_otherwise</mark>" in loud[1].html


def test_moved_lines_are_marked_and_an_edit_among_them_is_not(repo):
    block = "def first():\n    return a_rather_long_call(with_arguments)\n"
    rows = rows_of(repo, f"{block}x = 1\n{BODY}", f"{BODY}{block}x = 2\n")
    changed = [
        (row.line.kind, row.sameness) for row in rows if row.line.kind in ("added", "removed")
    ]
    assert changed == [
        (kind, mark) for kind in ("removed", "added") for mark in ("moved", "moved", "")
    ]


@pytest.mark.parametrize("is_committed", [False, True])
@pytest.mark.parametrize("path", ["edited", "-é [new]", "gone", "renamed"])
def test_one_files_change_is_taken_back_with_undo(work, path, is_committed):
    after = {"edited": "two\n", "-é [new]": "x\n", "renamed": BODY}
    task = work({"edited": "one\n", "gone": "y\n", "old": BODY}, after)
    for name in ("gone", "old"):
        (task.worktree.path / name).unlink()
    if is_committed:
        task.worktree.git("add", "-A"), task.worktree.git("commit", "-m", "All")
    before, tree = task.changed, task.get("diff")["tree"]
    task.post("revert", path=path, tree=tree)
    assert task.changed == {name: status for name, status in before.items() if name != path}
    assert task.refusal("revert", path="edited", tree=tree)["code"] == "tree_changed"
    assert task.undo().get("diff")["tree"] == tree


def test_a_revert_touches_no_other_change(work):
    task = work({"a": "file\n"}, {"b": "x"})
    (task.worktree.path / "a").unlink()
    task.worktree.write({"a/inner": "work\n"})
    tree = task.get("diff")["tree"]
    assert task.refusal("revert", path="a", tree=tree)["code"] == "in_the_way"
    assert task.refusal("revert", 404, path="README.md", tree=tree)["code"] == "not_found"
    assert task.get("diff")["tree"] == tree


@pytest.mark.parametrize(
    ("place", "wanted"),
    [
        ({"line": 1}, b"a\r\nb\r\nC\xe9\r\nd\r\nf"),
        ({"line": 4}, b"top\r\na\r\nb\r\nc\xe9\r\nd\r\nf"),
        ({"line": 5, "onRemovedLine": True}, b"top\r\na\r\nb\r\nC\xe9\r\nd\r\ne\r\nf"),
    ],
)
def test_one_hunk_is_taken_back_byte_for_byte(work, place, wanted):
    before = b"a\r\nb\r\nc\xe9\r\nd\r\ne\r\nf"
    task = work({"a": before}, {"a": b"top\r\na\r\nb\r\nC\xe9\r\nd\r\nf"})
    tree = task.get("diff")["tree"]
    assert task.refusal("revert", 404, path="a", tree=tree, line=2)["code"] == "not_found"
    task.post("revert", path="a", tree=tree, **place)
    assert (task.worktree.path / "a").read_bytes() == wanted
    assert task.undo().get("diff")["tree"] == tree


def test_a_follow_up_shows_what_changed_since_the_last_look(project, browser_client, repo):
    def paths(**view):
        page = browser_client.get(f"/tasks/{task.id}/files", view).text
        return re.findall(r'data-path="(\w+)"', page)

    task = project.run("@write a 1").send("@write b 2").settled()
    assert paths() == ["a", "b"]
    diff = task.get("diff")
    browser_client.post(f"/tasks/{task.id}/look?base={diff['base']}&tree={diff['tree']}")
    task.send("@write c 3").settled().send("@write d 4").settled()
    assert (paths(), paths(turn=0)) == (["c", "d"], list("abcd"))
    repo.commit({"theirs": "x"})
    task.post("sync")
    assert paths() == list("abcd")
