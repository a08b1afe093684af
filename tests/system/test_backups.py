import gzip
import shutil
import socket
import subprocess
from pathlib import Path

import pytest

from hosting.backups import archive
from tests.support.api import HOLD
from tests.support.repos import Repo
from tests.support.reviews import Review, submit
from tests.support.shapes import GitCrypt, Lfs, Shallow, Submodules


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

    clone.hook("post-checkout", "env > ~/.cache/inherited")
    restored = elsewhere.run("restore", file, move)
    assert "DATABASE_URL" not in Path("~/.cache/inherited").expanduser().read_text()
    assert f"The backup's is at refs/orchestrator/restored/{landed}" in restored.stdout
    assert clone.state() == before[0]
    clone.git("merge", "--ff-only", landed)
    reviewed.api = live.api = trashed.api = elsewhere.start()
    assert (reviewed.messages(), Review(reviewed, None).artifact()) == (said, patch)
    assert elsewhere.request("GET", f"{reviewed.path}/attachments/{attachment}").text == "A note"
    assert live.changed == {"README.md": "deleted", "b.txt": "added", "started": "added"}
    clone.write({".git/info/exclude": ".env\n"})
    of_task = f"SELECT checkout_id FROM tasks_task WHERE id = {trashed.id}"
    [[branch]] = trashed.api.query(f"SELECT branch FROM worktrees_checkout WHERE id = ({of_task})")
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


def move_house(instance, elsewhere, tmp_path, *options):
    """Back up, lose the data folder, and restore. Returns what the restore said."""
    file = tmp_path / "backup.tar.gz"
    if not file.exists():
        saved = instance.run("backup", file)
        assert saved.returncode == 0, saved.stderr
    instance.stop()
    shutil.rmtree(instance.home)
    restored = elsewhere.run("restore", file, *options)
    assert restored.returncode == 0, restored.stderr
    elsewhere.start()
    return restored.stdout


@pytest.mark.parametrize("into", ["nothing", "a full clone", "a later shallow clone"])
def test_a_shallow_clones_backup_leaves_a_sound_repository(instance, elsewhere, tmp_path, into):
    repo, clone = (shape := Shallow(tmp_path.resolve())).clone("app"), Repo(tmp_path / "clone")
    task = (
        instance.start().add_project(repo).run("@write a.txt a\n@run git add -A; git commit -m A")
    )
    shape.upstream.commit({"later.txt": "x"})
    if into != "nothing":
        shape.clone_options = () if into == "a full clone" else shape.clone_options
        shape.clone("clone")
    move_house(instance, elsewhere, tmp_path, f"--map={repo.path}={clone.path}")
    clone.git("fsck", "--strict")
    clone.git("gc", "--quiet")
    assert (clone.path / ".git/shallow").exists() == (into != "a full clone")
    task.api = elsewhere
    if into == "a later shallow clone":
        assert "git fetch --unshallow" in task.refusal("merge")["message"]
        clone.git("fetch", "--unshallow")
    assert task.changed == {"a.txt": "added"}


def test_an_archive_that_lacks_an_object_makes_no_ref(instance, elsewhere, repo, tmp_path):
    instance.start().add_project(repo).run("@write a.txt a")
    file = tmp_path / "backup.tar.gz"
    assert instance.run("backup", file).returncode == 0
    manifest = archive.unpack(file, content := tmp_path / "content")
    bundle = content / manifest.repositories[0].bundle
    header, only_the_commit = (
        f"# v2 git bundle\n{repo.tip()} refs/heads/x\n\n",
        f"{repo.tip()}\n".encode(),
    )
    pack = subprocess.check_output(
        ["git", "pack-objects", "--stdout"], input=only_the_commit, cwd=repo.path
    )
    bundle.write_bytes(header.encode() + pack)
    archive.pack(content, manifest, file)
    other = Repo.create(tmp_path / "other", files={"other.txt": ""})
    assert (
        "is not whole" in elsewhere.run("restore", file, f"--map={repo.path}={other.path}").stderr
    )
    assert other.git("branch", "--format=%(refname)") == "refs/heads/main"


def test_a_socket_or_a_pipe_in_the_trash_costs_no_backup(
    instance, elsewhere, repo, tmp_path, monkeypatch
):
    repo.commit({".gitignore": "tmp/\n"})
    task = (
        instance.start().add_project(repo).run("@write tmp/app.db precious\n@run mkfifo tmp/pipe")
    )
    for folder in (task.worktree.path / "tmp", *(repo.path / ".git/worktrees").iterdir()):
        monkeypatch.chdir(folder)  # a socket's whole path may be only about 100 bytes
        with socket.socket(socket.AF_UNIX) as server:
            server.bind("app.sock")
    monkeypatch.chdir(tmp_path)
    assert task.delete()["trouble"] is None
    move_house(instance, elsewhere, tmp_path)
    task.api = elsewhere
    assert task.post("restore").worktree.read("tmp/app.db") == "precious\n"


def test_a_task_whose_branch_has_moved_gets_its_worktree_and_its_edits(
    instance, elsewhere, repo, tmp_path
):
    project = instance.start().add_project(repo)
    went_on, rewritten = (project.run("@write a.txt a\n@write b.txt b") for _ in range(2))
    assert instance.run("backup", tmp_path / "backup.tar.gz").returncode == 0
    went_on.worktree.commit({"a.txt": "a\n", "c.txt": "c\n"})
    rewritten.worktree.commit({"a.txt": "another\n"})
    assert "has other changes to the same files" in move_house(instance, elsewhere, tmp_path)
    went_on.api = rewritten.api = elsewhere
    assert (list(went_on.changed), went_on.worktree.status()) == (
        ["a.txt", "b.txt", "c.txt"],
        "?? b.txt",
    )
    assert (rewritten.worktree.read("a.txt"), rewritten.undo().worktree.read("a.txt")) == (
        "another\n",
        "a\n",
    )


def test_work_inside_a_submodule_comes_back(instance, elsewhere, tmp_path):
    repo = (shape := Submodules(tmp_path.resolve())).clone("app")
    inner = "@run cd vendor/lib; git commit --allow-empty -m Inner; echo edit > lib.txt"
    project = instance.start().add_project(repo)
    tasks = [
        project.run(inner),
        project.run(f"{inner}; cd ../..; git commit -am Bump"),
        project.run(inner),
    ]
    tasks[2].delete()
    move_house(instance, elsewhere, tmp_path, f"--map={repo.path}={shape.clone('clone').path}")
    for task in tasks:
        task.api = elsewhere
    tasks[2].post("restore")
    for task in tasks:
        library = Repo(task.worktree.path / "vendor/lib")
        assert (library.git("log", "-1", "--format=%s"), library.status()) == (
            "Inner",
            " M lib.txt",
        )
        assert task.changed == {"vendor/lib": "modified"}


def test_large_files_come_back_to_a_repository_made_from_the_backup(instance, elsewhere, tmp_path):
    repo = Lfs(tmp_path.resolve()).clone("app")
    task = instance.start().add_project(repo).run("@write src/new.txt large")
    move_house(instance, elsewhere, tmp_path, f"--map={repo.path}={tmp_path / 'new'}")
    task.api = elsewhere
    assert (task.worktree.read("src/new.txt"), task.worktree.read(Lfs.theirs)) == (
        "large\n",
        "first\n",
    )


def test_secrets_wait_until_git_crypt_is_unlocked(instance, elsewhere, tmp_path):
    repo = (shape := GitCrypt(tmp_path.resolve())).clone("app")
    task = instance.start().add_project(repo).run("@write src/new.txt secret")
    said = move_house(instance, elsewhere, tmp_path, f"--map={repo.path}={tmp_path / 'new'}")
    assert "unlock git-crypt" in said
    shape.set_up(Repo(tmp_path / "new"))
    task.api = elsewhere
    assert (task.undo().worktree.read("src/new.txt"), list(task.changed)) == (
        "secret\n",
        ["src/new.txt"],
    )


def test_setups_output_is_made_anew_and_stays_out_of_the_diff(instance, elsewhere, repo, tmp_path):
    repo.hook("post-checkout", "echo 1 > VERSION")
    task = (
        instance.start()
        .add_project(repo, setupCommand="mkdir built; pwd > built/where")
        .run("@write a.txt a")
    )
    move_house(instance, elsewhere, tmp_path)
    task.api = elsewhere
    assert (task.send("Again").settled().outcomes[-1], task.changed) == ("ok", {"a.txt": "added"})
    assert task.get("diff")["leftOut"] == ["VERSION", "built/where"]


def test_a_submodules_side_branch_comes_back(instance, elsewhere, tmp_path):
    repo = Submodules(tmp_path.resolve()).clone("app")
    task = (
        instance.start()
        .add_project(repo)
        .run(
            "@run cd vendor/lib; git switch -c fix; git commit --allow-empty -m Inner; "
            "git checkout --detach HEAD^"
        )
    )
    assert "only its submodule has" in task.refusal("reclaim")["message"]
    move_house(instance, elsewhere, tmp_path)
    task.api = elsewhere
    assert "Inner" in Repo(task.worktree.path / "vendor/lib").git("log", "--all", "--format=%s")


def test_a_partial_clone_is_backed_up_while_its_remote_is_away(instance, elsewhere, repo, tmp_path):
    repo.commit({"README.md": "two\n"})
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "--filter=blob:none", f"file://{repo.path}", "../thin")
    thin = Repo(repo.path.with_name("thin"))
    task = instance.start().add_project(thin).run("@write a.txt a")
    away = repo.path.rename(tmp_path / "away")
    move_house(instance, elsewhere, tmp_path, f"--map={thin.path}={away}")
    task.api = elsewhere
    assert task.changed == {"a.txt": "added"}
