from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial

from django.conf import settings

from orchestrator.core import jobs, leases
from orchestrator.core.watcher import Watcher
from services.supervisor import ServiceSupervisor
from tasks import hooks
from tasks.attention.notifications import Notifier
from tasks.turns import workers
from tasks.turns.supervisor import TurnSupervisor
from verification.supervisor import CheckSupervisor


@contextmanager
def watching(*, is_extra: bool = False) -> Iterator[TurnSupervisor]:
    """The worker's threads that act on rows. Each has its own, so that none holds another up."""
    with ExitStack() as stack:
        lease = None
        if settings.ON_POSTGRESQL:
            lease = stack.enter_context(leases.hold(is_extra=is_extra))
        watchers: list[Watcher] = [turns := TurnSupervisor(lease)]
        if lease:
            look = partial(workers.look_after_others, lease)
            watchers.append(Watcher("leases", [look], pause=0.5, recheck=1))
        if not is_extra:
            watchers += [
                Watcher("planner", hooks.DUTIES, pause=0.1, recheck=3),
                Watcher("notifier", [Notifier().send_due], pause=1, recheck=5),
                ServiceSupervisor(),
                CheckSupervisor(),
            ]
        stack.callback(jobs.wait_for_own_threads, 2)
        for watcher in watchers:
            watcher.start()
            stack.callback(watcher.shut_down)
        yield turns
