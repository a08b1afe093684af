import html
import re
import subprocess

from worktrees.diffs import file_diff, listing


def test_committed_uncommitted_and_untracked_work_all_show(project, repo):
    repo.commit({"old name.txt": "a\nb\nc\n", "gone.txt": "x\n", ".gitignore": "*.log\n"})
    task = project.run()
    worktree = task.worktree
    worktree.commit({"committed.txt": "1\n2\n"})
    worktree.git("mv", "old name.txt", "new name.txt")
    (worktree.path / "gone.txt").unlink()
    worktree.write({"README.md": "# Edited\n", "untracked.txt": "u\n", "debug.log": "ignored"})
    assert [tuple(file.values()) for file in task.get("diff")["files"]] == [
        ("README.md", "modified", 1, 1),
        ("committed.txt", "added", 2, 0),
        ("gone.txt", "deleted", 0, 1),
        ("new name.txt", "renamed", 0, 0, "old name.txt"),
        ("untracked.txt", "added", 1, 0),
    ]


def test_reading_the_diff_touches_neither_index_nor_lock(project, repo):
    task = project.run("@write new.txt x")
    [index] = repo.path.glob(".git/worktrees/*/index")
    before = index.read_bytes()
    index.with_suffix(".lock").touch()
    assert task.changed == {"new.txt": "added"}
    assert index.read_bytes() == before


def test_an_edit_that_keeps_size_and_second_is_seen(project):
    task = project.run("@write README.md # Simple")
    assert task.changed == {"README.md": "modified"}


def test_later_work_on_the_base_is_not_in_the_diff(project, repo):
    task = project.run("@write a.txt a")
    repo.commit({"theirs.txt": "x"})
    assert task.changed == {"a.txt": "added"}


def test_odd_names_come_through_whole(project):
    names = ["-x.txt", ":(top)*", "tab\there", "日本語/a b.md"]
    task = project.run()
    task.worktree.write({name: name for name in names})
    assert list(task.changed) == names


def test_a_task_that_has_not_started_has_an_empty_diff(project):
    assert project.create().get("diff") == {"tree": None, "base": None, "files": [], "repeats": []}


def lazy_urls(page):
    return [html.unescape(url) for url in re.findall('data-load="([^"]+/lines[^"]+)"', page.text)]


def more_urls(page):
    return [html.unescape(url) for url in re.findall('data-replace-with="([^"]+)"', page.text)]


def test_lines_are_numbered_highlighted_and_escaped(project, repo, browser_client):
    repo.commit({"a.py": '"""\n' + "doc\n" * 8 + '"""\nx = 1\n'})
    task = project.run()
    task.worktree.write({"a.py": '"""\n' + "doc\n" * 8 + '"""\nx = "<b>"\n'})
    [url] = lazy_urls(browser_client.get(f"/tasks/{task.id}/files"))
    lines = browser_client.get(url).text
    # The hunk starts inside a string, which only the whole file can tell.
    assert 'data-old="8" data-new="8"><code><span class="s">doc</span>' in lines
    assert re.search(r'class="added" data-old="" data-new="11">.*&lt;.*b.*&gt;', lines)


def test_a_long_file_can_be_read_to_its_last_line(project, browser_client):
    task = project.run()
    count = 2 * file_diff.PAGE_LINES + 10
    task.worktree.write({"long.txt": "".join(f"line {n}\n" for n in range(count))})
    page, seen = browser_client.get(f"/tasks/{task.id}/files"), []
    while urls := lazy_urls(page) + more_urls(page):
        page = browser_client.get(urls[0])
        seen += re.findall(r"line (\d+)", page.text)
    assert seen == [str(n) for n in range(count)]


def test_binaries_links_and_modes_are_named(project, browser_client):
    task = project.run("@run printf 'a\\0b' > data.bin; chmod +x README.md; ln -s README.md link")
    page = browser_client.get(f"/tasks/{task.id}/files")
    assert "regular file → executable" in page.text
    assert "symbolic link" in page.text
    assert "a binary file, 3\xa0bytes" in browser_client.get(lazy_urls(page)[0]).text


def test_a_huge_change_lists_every_path_and_its_last_line_can_be_read(
    project, repo, browser_client
):
    filler = "".join(f"line {number}\n" for number in range(100_000))
    repo.commit({"zz/last.txt": filler + "old ending\n"})
    task = project.run()
    files = {f"src/{number // 100}/{number}.txt": f"{number}\n" for number in range(3000)}
    lock = "".join(f"package-{number}: sha512-{'x' * 80}\n" for number in range(100_000))
    task.worktree.write(
        files | {"lock.yaml": lock, "zz/last.txt": filler + "new ending\n", "a.bin": b"\0"}
    )
    panel = f"/tasks/{task.id}/files"
    first = browser_client.get(panel, {"tree": "on"})
    assert len(task.changed) == first.text.count("data-go-to-file") == 3003
    assert len(lazy_urls(first)) == listing.PAGE_FILES

    last_file = browser_client.get(lazy_urls(browser_client.get(panel, {"page": 999}))[-1]).text
    assert 'data-new="100001"><code><mark>new</mark> ending' in last_file
    lock_start = browser_client.get(lazy_urls(browser_client.get(panel, {"q": "LOCK"}))[0])
    assert "package-99999" in browser_client.get(more_urls(lock_start)[-1]).text


def test_a_turns_diff_has_only_what_that_turn_did(project):
    task = project.run("@write a.txt a\n@run git add -A && git commit -m A")
    task.worktree.write({"by-hand.txt": "x"})
    second = task.send("@write b.txt b").settled().get("turns")["turns"][1]["id"]
    assert [file["path"] for file in task.get(f"diff?turn={second}")["files"]] == ["b.txt"]


def test_a_stale_lock_is_reported_and_left(project, repo, browser_client):
    task = project.run("@write a.txt a")
    [index] = repo.path.glob(".git/worktrees/*/index")
    index.with_suffix(".lock").touch()
    assert f"{index}.lock" in browser_client.get(f"/tasks/{task.id}/files").text
    assert "index.lock" in task.refusal("merge")["message"]
    assert index.with_suffix(".lock").exists()


def test_commits_never_meet_a_lock_of_ours(project):
    task = project.run()
    loop = (
        "for n in $(seq 200); do echo $n > n.txt && git add n.txt && git commit -qm $n || exit "
        "1; done"
    )
    with subprocess.Popen(["sh", "-c", loop], cwd=task["worktree"]) as committing:
        while committing.poll() is None:
            task.api.request("GET", f"{task.path}/diff")
    assert (committing.returncode, task.get("diff")["ahead"]) == (0, 200)


def test_a_file_that_only_the_history_holds_is_pointed_out(project, browser_client):
    task = project.run(
        "@write secret.txt x\n@run git add -A; git commit -m A; git rm secret.txt\n@write b.txt b"
    )
    assert "stay in the history: secret.txt" in browser_client.get(f"/tasks/{task.id}/files").text
    project.edit(mergeStyle="squash")
    assert "secret.txt" not in browser_client.get(f"/tasks/{task.id}/files").text


def test_a_first_look_brings_the_lines_of_the_small_files_at_the_top(project, browser_client):
    task = project.run()
    task.worktree.write({"a": "small <b>\n", "b": "large\n" * 5000, "c": "below\n"})
    for path in (f"/tasks/{task.id}/diff", f"/tasks/{task.id}/files?first=on"):
        page = browser_client.get(path).text
        shown = [f"<code>{line}</code>" in page for line in ("small &lt;b&gt;", "large", "below")]
        assert shown == [True, False, False]
    assert "small &lt;" not in browser_client.get(f"/tasks/{task.id}/files").text
