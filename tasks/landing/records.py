"""What follows from a landing, by whichever route it came."""

from django.utils import timezone

from orchestrator.core import db
from tasks import guards, hooks, transcript
from tasks.events import publish_worktree
from tasks.guards import Step
from tasks.insights import tallies
from tasks.models import Landing, LandingState, Role, Status, Task
from tasks.turns import cards, lifecycle


def record(landing: Landing, *, has_unlanded_work: bool = False) -> None:
    task = landing.task
    with db.write(durable=True):
        landing.state, landing.error = LandingState.LANDED, ""
        landing.save()
        row = Task.with_trash.filter(pk=task.pk)
        row.update(merged_at=timezone.now(), active_at=timezone.now())
        for hook in hooks.AFTER_LANDING:
            hook(landing)
        has_more = has_unlanded_work or task.turns.live().exists() or task.queue.exists()
        if not has_more and not guards.objection(task, Step.CLOSE):
            row.update(status=Status.DONE, resume_at=None)
            cards.withdraw_open(task)
        task.viewed_files.all().delete()
        transcript.add(
            task, Role.NOTICE, f"Merged into {landing.base_branch} as {landing.commit[:8]}."
        )
        tallies.count_landing(landing)
        lifecycle.announce_status(task)
        publish_worktree(task.pk)
