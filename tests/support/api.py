"""The JSON routes as tests use them, over a real server or Django's test client."""

import json
from pathlib import Path

from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.utils import timezone

from chains import progress
from chains.models import Chain
from orchestrator.core import auth, db
from tasks.models import Task, Turn
from tasks.turns import lifecycle
from tests.support.repos import Repo
from tests.support.waiting import wait_for
from worktrees import branch_names, checkouts
from worktrees.models import STATES_WITH_FILES, CheckoutState

COMMIT_ALL = "@run git add -A && git commit -m All"
HOLD = "@run touch started; until [ -e go ]; do sleep 0.05; done"


def tool(name, /, **arguments):
    """The directive that calls one of our tools."""
    return f"@tool {name} {json.dumps(arguments)}"


class Api:
    def request(self, method, path, body=None):
        raise NotImplementedError

    def call(self, method, path, body=None):
        response = self.request(method, path, body)
        assert response.status_code < 300, response.text
        return response.json()

    def refusal(self, method, path, body=None, status=409):
        response = self.request(method, path, body)
        assert response.status_code == status, response.text
        return response.json()["error"]

    def is_running(self, task_id):
        return self.call("GET", f"/api/tasks/{task_id}")["running"]

    def worktree_of(self, task_id):
        return self.call("GET", f"/api/tasks/{task_id}")["worktree"]

    def chain_state(self, chain_id):
        return self.call("GET", f"/api/chains/{chain_id}")["state"]

    def add_project(self, repo, **options):
        """Its checks run only when a test asks, unless that test turns `checkAfterTurn` on."""
        body = {"path": str(repo.path), "defaultAgent": "demo", "checkAfterTurn": False, **options}
        return ProjectHandle(self, self.call("POST", "/api/projects", body)["id"])


class ClientApi(Api):
    def __init__(self, client):
        self.client = client

    def request(self, method, path, body=None):
        data = "" if body is None else json.dumps(body)
        return self.client.generic(method, path, data, content_type="application/json")

    def as_the_person(self, method, path, body=None):
        browser = Client()
        browser.force_login(auth.owner())
        return ClientApi(browser).request(method, path, body)

    def is_running(self, task_id):
        """From the rows, because a polled view would take the GIL from the worker's threads."""
        return Turn.objects.live().filter(task=task_id).exists()

    def worktree_of(self, task_id):
        ready = Task.objects.filter(pk=task_id, checkout__state__in=STATES_WITH_FILES)
        return ready.values_list("checkout__path", flat=True).first()

    def chain_state(self, chain_id):
        return progress.read_progress(Chain(pk=chain_id)).phase

    def upload(self, path, name, content):
        return self.client.post(path, {"file": SimpleUploadedFile(name, content)})


class ProjectHandle:
    def __init__(self, api, project_id):
        self.api, self.id, self.path = api, project_id, f"/api/projects/{project_id}"

    def edit(self, **body):
        self.api.call("PATCH", self.path, body)
        return self

    def loosen(self, **settings):
        """Changes the sandbox's settings, which only a logged-in browser may do."""
        assert self.api.as_the_person("PATCH", self.path, settings).status_code == 200
        return self

    def create(self, description="", title="A task", **options):
        body = {"title": title, "description": description, **options}
        return TaskHandle(self.api, self.api.call("POST", f"{self.path}/tasks", body)["id"])

    def tasks(self, status=None):
        found = self.api.call("GET", f"{self.path}/tasks")["tasks"]
        return [
            TaskHandle(self.api, each["id"]) for each in found if status in (None, each["status"])
        ]

    def with_work(self, files, **options):
        """A task as a finished turn would leave it, with these files uncommitted.

        It runs no agent and needs no worker, so it is for tests in this process only.
        """
        handle = self.create(**options)
        task = Task.objects.get(pk=handle.id)
        with db.write():
            turn = lifecycle.begin(task)
            Turn.objects.filter(pk=turn.pk).update(state="ok", ended_at=timezone.now())
        branch_names.assign(task.checkout, branch_names.stem_for(task.pk, task.title))
        checkouts.create(task.checkout)
        task.checkout.update(state=CheckoutState.READY)
        handle.worktree.write(files)
        return handle

    def start(self, description="", **options):
        return self.create(description, **options).send()

    def run(self, description="", **options):
        return self.start(description, **options).settled()


class TaskHandle:
    def __init__(self, api, task_id):
        self.api, self.id, self.path = api, task_id, f"/api/tasks/{task_id}"

    def __getitem__(self, key):
        return self.api.call("GET", self.path)[key]

    def get(self, route):
        return self.api.call("GET", f"{self.path}/{route}")

    def post(self, route, **body):
        self.api.call("POST", f"{self.path}/{route}", body)
        return self

    def edit(self, **body):
        self.api.call("PATCH", self.path, body)
        return self

    def delete(self):
        return self.api.call("DELETE", self.path)

    def rewind(self, turn_number, **options):
        return self.post(
            "rewind", turnId=self.get("turns")["turns"][turn_number - 1]["id"], **options
        )

    def merge_as_shown(self):
        shown = self.get("diff")
        return self.post("merge", tree=shown["tree"], base=shown["base"])

    def undo(self):
        offered = [each for each in self.messages("notice") if "undoCheckpointId" in each]
        return self.post("rewind", checkpointId=offered[-1]["undoCheckpointId"])

    def refusal(self, route, status=409, **body):
        return self.api.refusal("POST", f"{self.path}/{route}", body, status)

    def send(self, text=None, **options):
        return self.post("messages", text=text, **options)

    def attach(self, name, content):
        response = self.api.upload(f"{self.path}/attachments", name, content)
        assert response.status_code == 201, response.text
        return response.json()["id"]

    def release(self):
        """Lets a script that is at HOLD go on."""
        self.wrote("started").worktree.write({"go": ""})
        return self

    def settled(self):
        wait_for(lambda: not self.api.is_running(self.id), "the turn to settle")
        return self

    def needing(self, kind):
        wait_for(lambda: self["attention"][:1] == [kind], f"the task to need {kind}", timeout=60)
        return self

    def with_change(self, **wanted):
        """Waits until its row's facts are as `wanted`."""
        wait_for(lambda: wanted.items() <= (self["change"] or {}).items(), f"facts {wanted}")
        return self

    def began(self):
        wait_for(lambda: self.outcomes, "the task to start")
        return self

    def service(self, name="dev", **wanted):
        """Waits until it is as `wanted`."""

        def found():
            services = (each for each in self.get("services")["services"] if each["name"] == name)
            return next((each for each in services if wanted.items() <= each.items()), None)

        return wait_for(found, f"{name} to be {wanted}")

    def serving(self):
        return self.post("services/dev/start").service(listening=True)

    def asking(self):
        """Waits for an open card, and returns its message."""

        def open_card():
            cards = self.messages("card")
            return next((each for each in cards if each["card"]["state"] == "open"), None)

        return wait_for(open_card, "a card")

    def wrote(self, name):
        folder = wait_for(lambda: self.api.worktree_of(self.id), "a worktree")
        wait_for(Path(folder, name).exists, name)
        return self

    def messages(self, role=None):
        return [each for each in self.get("messages")["messages"] if role in (None, each["role"])]

    def texts(self, role):
        return [message["text"] for message in self.messages(role)]

    @property
    def outcomes(self):
        return [turn["outcome"] for turn in self.get("turns")["turns"]]

    @property
    def changed(self):
        return {file["path"]: file["status"] for file in self.get("diff")["files"]}

    @property
    def worktree(self):
        return Repo(self.api.worktree_of(self.id))
