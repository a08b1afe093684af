import os

from tests.support.waiting import wait_for


class Polled:
    """A row of the API that is waited for."""

    def __init__(self, api, path):
        self.api, self.path = api, path

    def __getitem__(self, key):
        return self.api.call("GET", self.path)[key]

    def post(self, route, **body):
        return self.api.call("POST", f"{self.path}/{route}", body)

    def ended(self, state):
        live = ("queued", "waiting", "running")
        wait_for(lambda: self["state"] not in live, f"{self.path} to end", timeout=120)
        assert self["state"] == state, self.api.call("GET", self.path)
        return self


def check(task):
    return Polled(task.api, f"/api/checks/{task.api.call('POST', f'{task.path}/checks')['id']}")


def entry(api, found):
    return Polled(api, f"/api/landing-queue/{found['id']}")


def land(task_or_chain, **body):
    api = task_or_chain.api
    return entry(api, api.call("POST", f"{task_or_chain.path}/land", body))


class Gate:
    """A check command that notes each start, and waits until the gate is open."""

    def __init__(self, folder):
        self._starts, self._open = folder / "starts", folder / "open"
        self._starts.unlink(missing_ok=True)
        os.mkfifo(self._starts)  # a pipe, which unlike a file can be written from a sandbox
        self._pipe = os.fdopen(os.open(self._starts, os.O_RDWR | os.O_NONBLOCK), "rb", 0)
        self._count = 0
        self.command = f"echo >> {self._starts}; until [ -e {self._open} ]; do sleep 0.05; done"

    @property
    def starts(self):
        self._count += len(self._pipe.read() or b"")
        return self._count

    def reached(self, times=1):
        wait_for(lambda: self.starts >= times, "the check to start")

    def open(self):
        self._open.touch()
