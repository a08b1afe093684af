"""Gives each task a checkout, with the fields that the task itself had."""

from django.db import migrations
from django.db.models import OuterRef, Subquery

SAME_FIELDS = "project_id key content_epoch copied_files branch base_branch has_own_base stack_base"
NOT_MOVED_YET = "Its files are still being moved to the trash."


def checkout_state(task):
    if task.worktree_ready:
        return "ready" if task.is_prepared else "needs_setup"
    return "disposable" if task.is_scrap else "absent"


def trash_state(task):
    if not task.trashed_at:
        return "kept"
    return "purging" if task.is_being_purged else "moving" if task.trash_note else "trashed"


def fill(apps, schema_editor):
    def rows(name):
        return apps.get_model(name)._base_manager.using(schema_editor.connection.alias)

    landings = rows("tasks.Landing").order_by("pk").in_bulk()
    last_landed = {each.task_id: each for each in landings.values() if each.state == "landed"}
    pushed = dict(rows("tasks.PullRequest").order_by("pk").values_list("task", "head"))
    for task in rows("tasks.Task").defer("description", "instructions", "session").order_by("pk"):
        values = {name: getattr(task, name) for name in SAME_FIELDS.split()}
        if landed := last_landed.get(task.pk):
            values |= {"landed_head": landed.head, "landed_commit": landed.commit}
            values |= {"landed_on": landed.base_branch}
        if inherited := landings.get(task.inherited_landing_id):
            values |= {"inherited_head": inherited.head, "inherited_commit": inherited.commit}
        note = task.trash_note if task.trashed_at else task.reclaim_note
        checkout = rows("worktrees.Checkout").create(
            state=checkout_state(task),
            path=task.worktree,
            removal_error="" if note == NOT_MOVED_YET else note,
            pushed_head=pushed.get(task.pk, ""),
            **values,
        )
        row = rows("tasks.Task").filter(pk=task.pk)
        row.update(checkout=checkout, trash_state=trash_state(task))
    of_its_task = Subquery(rows("tasks.Task").filter(pk=OuterRef("task")).values("checkout"))
    for name in ("tasks.Checkpoint", "tasks.ViewedFile"):
        rows(name).update(checkout=of_its_task)


class Migration(migrations.Migration):
    dependencies = [("tasks", "0005_add_checkouts")]

    operations = [migrations.RunPython(fill)]
