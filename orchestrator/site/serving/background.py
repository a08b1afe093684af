from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from orchestrator.core import jobs
from orchestrator.core.watcher import Watcher
from services.supervisor import ServiceSupervisor
from tasks import hooks
from tasks.attention.notifications import Notifier
from tasks.turns.supervisor import TurnSupervisor
from verification.supervisor import CheckSupervisor


@contextmanager
def watching() -> Iterator[TurnSupervisor]:
    """The worker's threads that act on rows. Each has its own, so that none holds another up."""
    turns = TurnSupervisor()
    planner = Watcher("planner", hooks.DUTIES, poll=0.1, recheck=2)
    notifier = Watcher("notifier", [Notifier().send_due], poll=1, recheck=5)
    with ExitStack() as stack:
        stack.callback(jobs.wait_for_own_threads, 2)
        for watcher in (turns, planner, notifier, ServiceSupervisor(), CheckSupervisor()):
            watcher.start()
            stack.callback(watcher.shut_down)
        yield turns
