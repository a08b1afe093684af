"""Reading a diff writes no large file into the person's repository."""

import html
import os
import re

import pytest

pytestmark = pytest.mark.exhaustive

BIG = "x" * 99 + "\n"


def lazy_urls(response):
    return [html.unescape(each) for each in re.findall(r'data-load="([^"]+)"', response.text)]


def stored_bytes(repo):
    return sum(each.stat().st_size for each in (repo.path / ".git").rglob("*") if each.is_file())


@pytest.mark.parametrize("megabytes", [3, 40])
@pytest.mark.parametrize("attributes", ["", "*.log filter=lfs\n"])
def test_a_growing_file_is_listed_shown_and_landed_but_not_stored_by_reading(
    project, repo, browser_client, megabytes, attributes
):
    repo.git("lfs", "install")
    repo.commit({".gitattributes": attributes})
    task, trees = project.run("@write a.txt a"), set()
    before, content = stored_bytes(repo), os.urandom(megabytes * 2**19).hex("\n", 50)
    for number in range(2):
        task.worktree.write({"big.log": f"run {number}\n{content}"})
        trees.add((shown := task.get("diff"))["tree"])
        lines = browser_client.get(lazy_urls(browser_client.get(f"/tasks/{task.id}/files"))[-1])
        assert (lines.status_code, bool(attributes) or f"run {number}" in lines.text) == (200, True)
        assert "big.log" in task.get("unmerged")["files"]
    assert (len(trees), stored_bytes(repo) - before < 100_000) == (2, True)
    if (megabytes, attributes) == (3, ""):
        assert shown["files"][1]["additions"] == content.count("\n") + 2
    assert repo.git("fsck", "--unreachable", "--no-dangling").count("missing") == 0
    assert "big.log" in task.refusal("reclaim")["message"]
    task.post("merge", tree=shown["tree"])
    assert repo.read("big.log") == f"run 1\n{content}"


def test_one_can_be_tracked_in_an_ignored_folder(project, repo):
    repo.commit({"dist/bundle.js": BIG * 30000})
    repo.commit({".gitignore": "dist/\n"})
    task = project.run("@write a.txt a\n@run echo more >> dist/bundle.js")
    assert task.changed == {"a.txt": "added", "dist/bundle.js": "modified"}
    task.merge_as_shown()


def test_its_folder_can_become_a_link(project, repo):
    repo.commit({"assets/big.txt": BIG * 30000})
    task = project.run("@run mv assets static && ln -s static assets")
    assert "assets" in task.changed
    task.merge_as_shown()


def test_its_hash_follows_a_new_attribute(project, repo):
    repo.git("lfs", "install")
    task = project.run("@run head -c 3000000 /dev/urandom > model.bin")
    assert task.changed == {"model.bin": "added"}
    task.send("@run git lfs track '*.bin'").settled()
    task.merge_as_shown()
