import gzip
import shutil

import pytest

from tests.support.api import HOLD
from tests.support.instance import Instance
from tests.support.repos import Repo
from tests.support.reviews import Review, submit


@pytest.fixture
def elsewhere(tmp_path):
    (tmp_path / "elsewhere").mkdir()
    instance = Instance(tmp_path / "elsewhere")
    yield instance
    instance.clean_up()


def test_a_backup_under_load_comes_back_whole_in_a_fresh_clone(
    instance, elsewhere, repo, origin, tmp_path
):
    project, file = instance.start().add_project(repo), tmp_path / "backup.tar.gz"
    project.run("@write landed.txt x").post("merge")
    reviewed = project.run(f"@write a.txt one\n{submit()}")
    Review(reviewed, instance.as_a_browser()).do("accept")
    attachment = reviewed.attach("note.txt", b"A note")
    live = project.start(f"@write b.txt two\n@run rm README.md\n{HOLD}").wrote("started")
    repo.write({".git/info/exclude": ".env\n"})
    trashed = project.run(f"@run ln -s {repo.path} link\n@write .env KEY=mine")
    trashed.delete()
    project.start("@stream 3000 20")
    (instance.home / "keys").mkdir()
    (instance.home / "keys/claude").write_text("sk-never-backed-up")
    said, patch, landed = reviewed.messages(), Review(reviewed, None).artifact(), repo.tip()
    assert instance.run("backup", file).returncode == 0
    assert b"sk-never-backed-up" not in gzip.decompress(file.read_bytes())
    assert "Another Orchestrator is using" in instance.run("restore", file).stderr
    instance.stop()
    assert "is not empty" in instance.run("restore", file).stderr

    shutil.rmtree(instance.home)
    shutil.rmtree(repo.path)
    origin.bare.git("clone", ".", str(tmp_path / "clone"))
    clone, move = Repo(tmp_path / "clone"), f"--map={repo.path}={tmp_path / 'clone'}"
    before = clone.state(), clone.git("for-each-ref")
    damaged = tmp_path / "damaged.tar.gz"
    damaged.write_bytes(
        gzip.compress(gzip.decompress(file.read_bytes()).replace(b"A note", b"A mote"))
    )
    assert "do not match" in elsewhere.run("restore", damaged, move).stderr
    assert "no repository at" in elsewhere.run("restore", file).stderr
    assert (clone.state(), clone.git("for-each-ref")) == before

    clone.hook("post-checkout", f"env > {tmp_path / 'inherited'}")
    restored = elsewhere.run("restore", file, move)
    assert "DATABASE_URL" not in (tmp_path / "inherited").read_text()
    assert f"The backup's is at refs/orchestrator/restored/{landed}" in restored.stdout
    assert clone.state() == before[0]
    clone.git("merge", "--ff-only", landed)
    reviewed.api = live.api = trashed.api = elsewhere.start()
    assert (reviewed.messages(), Review(reviewed, None).artifact()) == (said, patch)
    assert elsewhere.request("GET", f"{reviewed.path}/attachments/{attachment}").text == "A note"
    assert live.changed == {"README.md": "deleted", "b.txt": "added", "started": "added"}
    clone.write({".git/info/exclude": ".env\n"})
    branch = trashed.api.query(f"SELECT branch FROM tasks_task WHERE id = {trashed.id}")[0][0]
    trashed.post("restore")
    trashed.send("@write more.txt x").settled()
    assert trashed.changed == {"link": "added", "more.txt": "added"}
    assert (trashed["branch"], trashed.worktree.read(".env")) == (branch, "KEY=mine\n")
    reviewed.post("merge")
    assert clone.read("a.txt") == "one\n"


def test_a_restore_waits_for_the_old_folder_to_go_and_keeps_a_sync_under_way(
    instance, elsewhere, repo, tmp_path
):
    task, file = (
        instance.start().add_project(repo).run("@write README.md ours"),
        tmp_path / "backup",
    )
    repo.commit({"README.md": "theirs\n", "theirs.txt": "t"})
    task.post("sync").worktree.write({"README.md": "both\n"})
    assert instance.run("backup", file).returncode == 0
    instance.stop()
    assert "Move that folder away" in elsewhere.run("restore", file).stderr
    instance.home.rename(tmp_path / "away")
    assert elsewhere.run("restore", file).returncode == 0
    task.api = elsewhere.start()
    assert task.changed == {"README.md": "modified"}
    task.post("merge")
    assert repo.read("README.md") == "both\n"
