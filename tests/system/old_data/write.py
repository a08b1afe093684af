"""Has a released commit write a data folder with work under way, and stores it beside this.

    .venv/bin/python -m tests.system.old_data.write COMMIT NAME

`folders.tar.xz` has the data folder and the repositories as Ctrl-C left them. `answers.json` has
what that commit's API answered once it had started on them again. Never write a stored one anew.
"""
# ruff: noqa: E402

import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path

import django

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
django.setup()  # for the imports below

from tests.support.api import tool
from tests.support.chains import ChainHandle, writes
from tests.support.databases import SqliteDatabase
from tests.support.github import StandInGitHub
from tests.support.instance import Instance, scratch_environment
from tests.support.landing_queue import Gate, land
from tests.support.repos import Origin, Repo
from tests.support.reviews import Review, submit
from tests.support.scripted_model import ScriptedModel, client_env
from tests.support.stored_folders import PREFIX, pack
from tests.support.waiting import wait_for

ROOT = Path(PREFIX)
# A commit, a staged edit, an untracked file and an ignored one.
EVERY_KIND_OF_FILE = (
    "@run echo ignored > .gitignore && git add -A && git commit -m Ignore"
    " && echo staged > README.md && git add README.md && echo new > new && echo kept > ignored"
)


class Scene:
    """Work that a test may land has a project of its own, so that tests run in any order."""

    def __init__(self, instance):
        self.instance, self.browser = instance, instance.logged_in()
        self.gate, self.ids = Gate(ROOT), {}
        self.routes = ["/api/projects", "/api/trash", "/api/settings", "/api/search?q=README"]

    def project(self, name, **options):
        repo = Repo.create(ROOT / name)
        project = self.instance.add_project(repo, **options)
        self.routes += [f"{project.path}/{each}" for each in ("tasks", "chains", "landing-queue")]
        return project, repo

    def keep(self, name, handle):
        self.ids[name] = handle["id"] if hasattr(handle, "__getitem__") else handle.id
        return handle

    def review(self, task):
        review = Review(task, self.instance.as_a_browser(self.browser))
        self.routes.append(f"{review.path}/submissions/{review['submissionId']}/artifact")
        return review

    def form(self, route, **fields):
        [csrf] = (value for name, value in self.browser.cookies.items() if "csrftoken" in name)
        response = self.browser.post(route, data=fields, headers={"X-CSRFToken": csrf})
        assert response.status_code < 300, response.text

    def write(self):
        self.instance.call("PATCH", "/api/settings", {"recapMode": "off"})
        self.chains()
        self.pull_requests()
        self.reviews()
        self.sync()
        self.squashed()
        self.trash()
        self.conversations()
        self.landing_queue()

    def chains(self):
        for style in ("merge", "squash"):
            project, _ = self.project(f"{style}-chain", mergeStyle=style)
            # Each step rewrites the first one's line, so a forgotten squash would conflict.
            scripts = (f"@write shared {name}\n{writes(name)}" for name in "abc")
            chain = self.keep(f"{style} chain", ChainHandle(project, *scripts).settled())
            chain.post("merge", through=chain[1].id)

    def pull_requests(self):
        project, repo = self.project("pulls", landsBy="pull_request")
        repo.git("clone", "--bare", ".", "../origin.git")
        repo.git("remote", "add", "origin", str(ROOT / "origin.git"))
        repo.git("fetch", "origin")
        repo.git("branch", "--set-upstream-to=origin/main")
        chain = ChainHandle(project, *map(writes, "ab")).settled()
        self.keep("pull request chain", chain).post("merge")
        self.keep("pull request", project.run("@write single one")).post("pull-request")

    def reviews(self):
        for name, path in (("accepted", None), ("pending", None), ("document", "plan.md")):
            project, _ = self.project(name)
            task = project.run(f"@write plan.md # The plan\n{submit(path=path)}")
            review = self.review(self.keep(name, task))
            if name == "accepted":
                review.do("accept")

    def sync(self):
        project, repo = self.project("sync")
        task = self.keep("sync", project.run("@write README.md ours"))
        repo.commit({"README.md": "theirs\n", "other": "theirs\n"})
        assert task.post("sync").get("diff")["conflicts"] == ["README.md"]

    def squashed(self):
        project, _ = self.project("squashed", mergeStyle="squash")
        task = self.keep("squashed", project.run("@write a one\n@write b one")).merge_as_shown()
        task.send("@write a two").settled()

    def trash(self):
        project, _ = self.project("trashed")
        self.keep("task of trashed project", project.run(EVERY_KIND_OF_FILE))
        self.instance.call("DELETE", self.keep("trashed project", project).path)
        self.routes = [each for each in self.routes if not each.startswith(f"{project.path}/")]

        project, _ = self.project("storage")
        self.keep("trashed task", project.run(EVERY_KIND_OF_FILE)).delete()
        task = project.run("@write a one\n@run git add -A && git commit -m One")
        self.keep("reclaimed", task).post("reclaim")

    def conversations(self):
        # It takes any free port, since several test processes may run it at once.
        project, _ = self.project("app", devCommand="python3 -m http.server -b 127.0.0.1 0")
        self.keep("app", project)
        self.keep("service", project.run("@write page served")).serving()

        task = self.keep("checkpoints", project.run("@write a one"))
        task.send("@write a two\n@write b two").settled()

        task = self.keep("marks", project.run("@write read one\n@write unread one"))
        blob = task.worktree.git("hash-object", "read")
        self.form(f"/tasks/{task.id}/viewed", path="read", blob=blob, viewed="on")
        self.form(f"/tasks/{task.id}/comment", path="unread", line=1, code="one", text="Why one?")

        blocker = project.run(f"@todo [x] A | [>] B\n{tool('suggest_task', title='An idea')}")
        project.create("Later", dependsOn=[blocker.id], priority="high")

        recap = f"{project.path}/recap"
        self.instance.call("POST", recap)
        wait_for(lambda: self.instance.call("GET", recap)["text"], "the recap")
        self.routes.append(recap)

        task = self.keep("card", project.start("@ask Which colour? | Red | Blue"))
        task.asking()
        task.send("@write queued ran", attachments=[task.attach("notes.txt", b"Notes")])

    def landing_queue(self):
        project, _ = self.project("failed", checkCommand="test -e fixed")
        self.keep("failed entry", land(project.run("@write a one")).ended("failed"))

        project, _ = self.project("queued", checkCommand=self.gate.command)
        self.keep("checking entry", land(project.run("@write a one")))
        self.gate.reached()
        self.keep("waiting entry", land(project.run("@write b one")))

    def answers(self):
        def get(path):
            return self.instance.call("GET", path)

        parts = ("messages", "turns", "queue", "diff", "landings", "reviews", "pull-request")
        answers = {path: get(path) for path in self.routes}
        for path in (each for each in self.routes if each.endswith("/tasks")):
            for task in answers[path]["tasks"]:
                routes = (f"/api/tasks/{task['id']}/{part}" for part in parts)
                answers |= {route: get(route) for route in routes}
        check = get(f"/api/landing-queue/{self.ids['failed entry']}")["checkId"]
        return answers | {f"/api/checks/{check}": get(f"/api/checks/{check}")}


def main(commit, name):
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        code, home = scratch / "code", scratch / "home"
        for folder in (code, home, ROOT):
            folder.mkdir()
        stack.callback(shutil.rmtree, ROOT)
        source = subprocess.check_output(["git", "archive", commit])
        subprocess.run(["tar", "-x", "-C", code], input=source, check=True)
        (target := Path(__file__).with_name(name)).mkdir()

        stack.enter_context(scratch_environment(home, dict(os.environ)))
        os.environ.update(client_env(stack.enter_context(ScriptedModel()).url, home))
        github = StandInGitHub.install(home, Origin(Repo(ROOT / "origin.git"), None))
        instance = Instance(ROOT, (sys.executable, str(code / "manage.py")), SqliteDatabase)
        instance.errors = scratch / "stderr.log"
        instance.env["ORCH_SERVICE_PORT_BASE"] = "21000"  # clear of the tests' own
        stack.callback(instance.clean_up)

        scene = Scene(instance.start())
        scene.write()
        instance.stop()
        shutil.copy(github.file, ROOT)
        pack(target / "folders.tar.xz")

        instance.start()
        scene.gate.reached(2)
        lines = (
            f"{json.dumps(path)}: {json.dumps(said)}" for path, said in scene.answers().items()
        )
        (target / "answers.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
        written = {"by": commit, "on": str(datetime.now(UTC).date()), "ids": scene.ids}
        (target / "written.json").write_text(json.dumps(written, indent=2) + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
