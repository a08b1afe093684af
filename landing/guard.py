"""What landing has to say about other operations on a task. See `tasks.guards`."""

from landing import pull_requests
from landing.local import recovery
from orchestrator.core.errors import Refusal
from tasks.guards import Attempt, Operation


def refuse_to_rewrite_a_pushed_branch(attempt: Attempt) -> None:
    if attempt.operation is Operation.REWRITE_BRANCH and pull_requests.open_one(attempt.task):
        raise Refusal("pushed", "It has an open pull request, and Orchestrator never force-pushes.")


def stop_landing(attempt: Attempt) -> None:
    """The forge must not go on to merge a task that is leaving, or is being held back."""
    if attempt.operation in (Operation.DELETE, Operation.MOVE):
        recovery.require_settled(attempt.task)
    pull_requests.call_off_auto_merge(attempt.task)
