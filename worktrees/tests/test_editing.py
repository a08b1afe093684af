import re

import pytest


@pytest.fixture
def task(project):
    return project.run()


@pytest.fixture
def editor(browser_client, task):
    def open_file(path):
        page = browser_client.get(f"/tasks/{task.id}/file", {"path": path}).text
        version = re.search(r'name="version" value="(\w+)"', page)

        def save(text, **more):
            form = {"path": path, "text": text, "version": version[1] if version else "0", **more}
            return browser_client.post(f"/tasks/{task.id}/file", form)

        return save

    return open_file


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (b"a\nb\n", b"a\n\xc3\xa9\nb\n"),
        (b"\xef\xbb\xbfa\r\nb\r\n", b"\xef\xbb\xbfa\r\n\xc3\xa9\r\nb\r\n"),
        (b"a\r\nb\n", b"a\r\n\xc3\xa9\nb\n"),
    ],
)
def test_a_save_keeps_line_endings_the_bom_and_the_mode(task, editor, before, after):
    file = task.worktree.path / "a.txt"
    file.write_bytes(before)
    file.chmod(0o755)
    editor("a.txt")("a\r\né\r\nb\r\n")
    assert (file.read_bytes(), file.stat().st_mode & 0o777) == (after, 0o755)


def test_lines_that_read_alike_each_keep_their_own_ending(task, editor):
    (file := task.worktree.path / "a.txt").write_bytes(b"a\r\n\r\nb\n\nc\n")
    editor("a.txt")("a\r\n\r\nb\r\n\r\nd\r\n")
    assert file.read_bytes() == b"a\r\n\r\nb\n\nd\n"


def test_a_stale_save_is_refused_unless_the_person_insists(task, editor, repo):
    save = editor("README.md")
    task.worktree.write({"README.md": "the agent's"})
    assert (save("mine").status_code, task.worktree.read("README.md")) == (409, "the agent's")
    save("mine", overwrite="on")
    assert task.worktree.read("README.md") == "mine"
    assert "README.md" in repo.git(
        "log", "--glob=refs/orchestrator", "-S", "the agent's", "--name-only"
    )


@pytest.mark.parametrize(
    "path", [".git", "link/README.md", "../../../secret-key", "/etc/hostname", "a.bin", "latin.txt"]
)
def test_only_the_worktrees_own_text_files_can_be_saved(task, editor, repo, path):
    (task.worktree.path / "link").symlink_to(repo.path)
    task.worktree.write({"a.bin": b"\0", "latin.txt": b"caf\xe9"})
    assert editor(path)("x", overwrite="on").status_code == 400


def test_a_text_too_large_to_open_again_is_not_saved(task, editor):
    assert "over 2 MB" in editor("README.md")("x" * 3 * 2**20).text
    assert task.worktree.read("README.md") == "# Sample\n"
