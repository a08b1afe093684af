"""Reviews as an agent submits them and a logged-in browser decides them."""

import itertools
import json
from functools import cached_property

from tests.support.api import tool

_keys = (f"key-{number}" for number in itertools.count())


def offer(path=None, of=None, **more):
    """`of` is the review to revise."""
    kind = "document" if path else "code"
    return {
        "requestId": of and of["id"],
        "expectedVersion": of["version"] if of else 0,
        "expectedSubmissionId": of and of["submissionId"],
        "outputKey": "plan" if path else "implementation",
        "kind": kind,
        "required": True,
        "summary": "Adds the guard",
        "evidence": [],
        "validation": [{"command": "npm test", "result": "passed"}],
        "idempotencyKey": next(_keys),
        "artifact": {"kind": kind, **({"path": path} if path else {})},
        **more,
    }


def submit(**options):
    return tool("submit_review", **offer(**options))


class Review:
    """A task's first review. `post` sends a body to a path as a logged-in browser."""

    def __init__(self, task, post):
        self.task, self._post = task, post

    def __getitem__(self, key):
        return self.task.get("reviews")["requests"][0][key]

    @cached_property
    def path(self):
        return f"{self.task.path}/reviews/{self['id']}"

    @property
    def history(self):
        return self.task.get("reviews")["history"]

    @property
    def actions(self):
        return self.history[0]["actions"]

    @property
    def delivery(self):
        return self.actions[-1]["operation"]["delivery"], self.actions[-1]["errorCode"]

    def artifact(self, submission=None):
        submission = submission or self["submissionId"]
        return self.task.get(f"reviews/{self['id']}/submissions/{submission}/artifact")

    def body(self, action, **more):
        now = self.task.get("reviews")["requests"][0]
        position = {"submissionId": now["submissionId"], "expectedVersion": now["version"]}
        return {
            **position,
            "action": action,
            "idempotencyKey": next(_keys),
            "reason": "Because",
            **more,
        }

    def send(self, body):
        return self._post(f"{self.path}/actions", json.dumps(body))

    def do(self, action, **more):
        response = self.send(self.body(action, **more))
        assert response.status_code < 300, response.text
        return self

    def refusal(self, action, status=409, **more):
        response = self.send(self.body(action, **more))
        assert response.status_code == status, response.text
        return response.json()["error"]["code"]

    def resubmit(self, **options):
        self.task.post("reviews", **offer(of=self, **options))
        return self
