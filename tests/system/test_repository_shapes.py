"""The whole main job, on each shape of repository."""

import os
import shlex
import shutil

import pytest

from tests.support import landing_queue
from tests.support.api import ProjectHandle
from tests.support.shapes import SHAPES


def settings_of(repo):
    return [each for each in repo.git("config", "--local", "--list").split() if each[:4] != "lfs."]


@pytest.mark.parametrize("kind", SHAPES, ids=lambda kind: kind.__name__)
def test_work_goes_from_a_turn_to_the_base_and_through_a_backup(
    kind, instance, elsewhere, tmp_path
):
    shape = kind(tmp_path.resolve())
    repo, special, message = shape.clone("app"), shape.special, shape.message
    settings = settings_of(repo)
    body = {"path": str(shape.given_path(repo)), "defaultAgent": "demo"}
    project = ProjectHandle(instance, instance.start().call("POST", "/api/projects", body)["id"])

    idle = project.run("@run git ls-files -z | xargs -0 touch -c")
    assert (idle.outcomes, idle.changed) == (["ok"], {})
    idle.post("reclaim")

    # Codex's own sandbox must let git do all that a commit needs here.
    path = shlex.quote(os.environ["PATH"])  # its login shell would find the system's git instead
    commit = f"PATH={path} && git add new.txt && git status && git commit -m 'feat: add one'"
    task = project.run(
        f"@run echo new > new.txt && {commit}\n@run echo one > {special}", agent="codex"
    )
    work = {"new.txt": "added", special: "modified"}
    assert task.worktree.git("log", "-1", "--format=%s") == "feat: add one"
    assert task.edit(agent="demo").changed == work

    shape.person_commits(repo)
    assert task.post("sync", message=message).changed == work
    task.send(f"@run {shape.has_their_commit()}").settled()
    assert task.messages("tool")[-1]["tool"]["state"] == "ok"

    project.edit(checkCommand=f"{shape.has_their_commit()} && grep -qE 'one|two' {special}")
    landing_queue.check(task).ended("passed")
    shown = task.get("diff")
    landing_queue.land(task, tree=shown["tree"], base=shown["base"]).ended("landed")
    assert (repo.tip("main^{tree}"), repo.read(special), task.changed) == (
        shown["tree"],
        "one\n",
        {},
    )
    shape.verify_stored(repo, "one")

    files = task.send(f"@write {special} two").settled().worktree.state()
    task.delete()
    repo.git("gc", "--quiet", "--prune=now")
    assert task.post("restore").worktree.state() == files
    assert task.needing("ready").with_change(check="passed").changed == {special: "modified"}
    assert settings_of(repo) == settings
    assert repo.git("status", "--porcelain", "--", ":!old.bat") == ""

    file, landed = tmp_path / "backup.tar.gz", repo.tip()
    saved = instance.run("backup", file)
    assert (saved.returncode, saved.stderr) == (0, "")
    instance.stop()
    shutil.rmtree(instance.home)
    shutil.rmtree(tmp_path / "app")
    clone = shape.clone("clone")
    restored = elsewhere.run("restore", file, f"--map={repo.path}={clone.path}")
    assert restored.returncode == 0, restored.stderr
    clone.git("fsck", "--strict", "--no-dangling")
    clone.git("merge", "--ff-only", landed)
    clone.git("-c", "protocol.file.allow=always", "submodule", "update")

    task.api = project.api = elsewhere.start()
    assert (task.changed, task.worktree.read(special)) == ({special: "modified"}, "two\n")
    project.edit(checkCommand=shape.has_their_commit())
    landing_queue.land(task, message=message).ended("landed")
    assert clone.read(special) == "two\n"
    shape.verify_stored(clone, "two")
