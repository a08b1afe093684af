"""Turns a chain's stored stacks into requests, and tidies the queue's older entries."""

from django.db import migrations
from django.db.models import Q

UNKNOWN_COUNT = 2**31 - 1  # no count of commits is then more than was shown


def fill(apps, schema_editor):
    def rows(name):
        return apps.get_model(name)._base_manager.using(schema_editor.connection.alias)

    requests = rows("landing_queue.LandingRequest")
    requests.filter(commit_count=None).update(commit_count=UNKNOWN_COUNT)
    has_left = Q(task__trashed_at__isnull=False) | Q(task__status="cancelled")
    requests.filter(has_left, state="queued").update(state="removed")

    unlanded = dict(rows("chains.Step").exclude(state="landed").values_list("task", "chain"))
    for stack in rows("chains.StackLanding").filter(task__in=unlanded).order_by("pk"):
        pushed = rows("tasks.PullRequest").filter(task=stack.task_id, head=stack.head, state="open")
        is_pushed = pushed.exists()
        requests.create(
            task_id=stack.task_id,
            chain_id=unlanded[stack.task_id],
            route="open_pull_request" if is_pushed else "merge",
            state="at_forge" if is_pushed else "removed",
            base_branch=stack.task.checkout.base_branch,
            position=0,
            tree=stack.riders[-1]["tree"],
            head=stack.head,
            commit_count=UNKNOWN_COUNT,
            steps=stack.riders,
        )


class Migration(migrations.Migration):
    dependencies = [
        ("landing_queue", "0003_landing_requests"),
        ("chains", "0002_real_repositories"),
        ("tasks", "0007_require_checkouts"),
    ]

    operations = [migrations.RunPython(fill)]
