"""Notes that a project's forge is not answering, so that it is one item and is left in peace."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.utils import timezone

from landing.models import ForgeOutage, PullRequest, PullRequestState
from orchestrator.core import db
from projects.forges.contract import Unavailable

_FIRST_PAUSE = timedelta(minutes=1)
_LONGEST_PAUSE = timedelta(minutes=30)


@contextmanager
def watching(project_id: int) -> Iterator[None]:
    """Wrap this around requests to the forge. Their success ends an outage."""
    try:
        yield
    except Unavailable as trouble:
        _record(project_id, trouble)
        raise
    if (outage := ForgeOutage.objects.filter(project=project_id)).exists():
        with db.write():
            outage.delete()
            _announce(project_id)


def is_backing_off(project_id: int) -> bool:
    return ForgeOutage.objects.filter(project=project_id, retry_at__gt=timezone.now()).exists()


def _record(project_id: int, trouble: Unavailable) -> None:
    now = timezone.now()
    with db.write():
        outage, _ = ForgeOutage.objects.get_or_create(project_id=project_id)
        after_pause = now + min(_FIRST_PAUSE * 2 ** min(outage.failures, 10), _LONGEST_PAUSE)
        outage.retry_at = max(after_pause, min(trouble.retry_at or now, now + timedelta(hours=1)))
        outage.message, outage.failures = trouble.message, outage.failures + 1
        outage.save()
        _announce(project_id)


def _announce(project_id: int) -> None:
    for each in PullRequest.objects.filter(task__project=project_id, state=PullRequestState.OPEN):
        each.announce()
