import queue
from dataclasses import replace

import pytest

from agents import registry, tools
from agents.contract import Account, Mode, TurnRequest
from agents.events import SessionSaved, TextFinished
from agents.run import AgentRun, Asked, Ended
from orchestrator.core.home import Home
from orchestrator.core.processes import Owner
from orchestrator.core.sandbox.policy import Access
from tests.support import ACP_COMMAND


class Turn:
    """One turn of a driver, read event by event."""

    def __init__(self, driver, request):
        self._inbox = queue.SimpleQueue()
        self.events = []
        self.run = AgentRun(driver, request, self._inbox.put)
        self.run.start()

    def until(self, kind):
        while True:
            self.events.append(event := self._inbox.get(timeout=90))
            if isinstance(event, kind):
                return event
            assert not isinstance(event, Ended), f"Ended before {kind}: {self.events}"

    def finish(self):
        event = self.until(Ended | Asked)
        assert isinstance(event, Ended), f"The agent asked: {event}"
        self.failure = event.failure
        return self

    def succeed(self):
        assert self.finish().failure is None, self.failure.message
        return self

    def all(self, kind):
        return [event for event in self.events if isinstance(event, kind)]

    @property
    def text(self):
        return "\n".join(each.text for each in self.all(TextFinished) if not each.thinking)

    @property
    def session(self):
        return self.all(SessionSaved)[-1].session


@pytest.fixture(params=registry.DRIVERS, ids=lambda driver: driver.id)
def driver(request):
    return request.param


@pytest.fixture
def worktree(repo):
    path = repo.path.parent / "worktree"
    repo.git("worktree", "add", "-b", "work/task", str(path))
    return type(repo)(path)


@pytest.fixture
def owner(tmp_path):
    owner = Owner(Home(tmp_path), "turn")
    yield owner
    owner.end_processes()


@pytest.fixture
def account():
    return Account(settings={"command": ACP_COMMAND})


@pytest.fixture
def start(driver, model, worktree, owner, account, scratch_env):
    (temporary := scratch_env / "temporary").mkdir()

    def start(prompt, **options):
        request = TurnRequest(
            worktree.path,
            prompt,
            tools=tuple(tool.spec for tool in tools.REGISTRY),
            account=account,
            environment=owner.environment,
        )
        request = replace(request, **options)
        is_read_only = request.one_shot or request.mode is Mode.PLAN
        work = Access.READ if is_read_only else Access.WRITE
        policy = registry.base_policy(temporary).with_rules(work, [worktree.path])
        return Turn(driver, replace(request, sandbox=options.get("sandbox", policy)))

    return start
