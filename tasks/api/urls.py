from django.db.models import Value
from django.urls import include, path

from orchestrator.core.api import route
from projects import api as projects
from tasks import actions, attempts, reclaiming, worktree_actions
from tasks.api import conversation, tasks, trash, work
from tasks.api.shared import part_action, task_action
from tasks.forms import AllowanceForm, MessageForm, QueuedForm, RewindForm
from tasks.turns import actions as turns
from tasks.turns.allowances import allow_more
from worktrees.diffs.forms import RevertForm
from worktrees.forms import PathForm, SideForm
from worktrees.shared_state import actions as shared_state

_REVERTED = "Taken back. Undo is in the conversation."
_REWOUND = "The files are put back. Undo is in the conversation."
_queued = part_action(lambda task: task.queue.all())
_edit_queued = _queued(turns.edit_queued, QueuedForm)
_change = part_action(lambda task: task.checkout.shared_changes.annotate(task_id=Value(task.pk)))

_conversation = [
    route(
        "messages",
        "api-messages",
        GET=conversation.list_messages,
        POST=task_action(turns.send_typed, MessageForm, status=202),
    ),
    route("queue", GET=conversation.list_queue),
    route("queue/resume", "api-resume-queue", POST=task_action(turns.resume_queue, status=202)),
    route(
        "queue/<int:queued_id>",
        "api-queued",
        PATCH=_edit_queued,
        POST=_edit_queued,
        DELETE=_queued(turns.remove_queued),
    ),
    route(
        "queue/<int:queued_id>/send",
        "api-send-queued",
        POST=_queued(turns.send_queued_now, status=202),
    ),
    route(
        "queue/<int:queued_id>/hold",
        "api-hold-queued",
        POST=_queued(turns.hold_queued),
        DELETE=_queued(turns.edit_queued),
    ),
    route("commands", GET=conversation.list_commands),
    route("fork", POST=tasks.fork_task),
    route("keep-attempt", POST=task_action(attempts.keep)),
    route("attachments", "api-attachments", POST=conversation.add_attachment),
    route(
        "attachments/<int:attachment_id>",
        "api-attachment",
        GET=conversation.get_attachment,
        DELETE=conversation.remove_attachment,
    ),
    route("answer", POST=conversation.answer),
    route("allow-more", "allow-more", POST=task_action(allow_more, AllowanceForm, status=202)),
    route("clear", "api-clear", POST=task_action(turns.clear, status=202)),
    route("stop", "api-stop", POST=task_action(turns.stop_turn)),
    route("retry", "api-retry", POST=task_action(turns.retry_turn, status=202)),
    route("skip-setup", "api-skip-setup", POST=task_action(turns.skip_setup, status=202)),
    route("turns", GET=conversation.list_turns),
]

_work = [
    route("sync", "api-sync", POST=work.sync_task),
    route(
        "sync/resolve",
        "api-resolve",
        POST=task_action(worktree_actions.ask_agent_to_resolve, status=202),
    ),
    route(
        "sync/choose", "api-choose-side", POST=task_action(worktree_actions.choose_side, SideForm)
    ),
    route("sync/abort", "api-abort-sync", POST=task_action(worktree_actions.abort_sync)),
    route(
        "revert",
        "api-revert",
        POST=task_action(worktree_actions.revert_file, RevertForm, toast=_REVERTED),
    ),
    route("include", "api-include", POST=task_action(worktree_actions.include_file, PathForm)),
    route(
        "rewind",
        "rewind",
        POST=task_action(worktree_actions.rewind_task, RewindForm, toast=_REWOUND),
    ),
    route("repair", "api-repair", POST=task_action(worktree_actions.repair_worktree)),
    route("seen", "api-seen", POST=task_action(actions.mark_seen)),
    route("shared-changes", GET=work.list_shared_changes),
    route(
        "shared-changes/<int:change_id>/keep", "api-keep-change", POST=_change(shared_state.keep)
    ),
    route(
        "shared-changes/<int:change_id>/put-back",
        "api-put-back",
        POST=_change(shared_state.put_back),
    ),
    route("reclaim", POST=task_action(reclaiming.reclaim)),
    route("unmerged", GET=trash.get_unmerged),
    route("restore", "api-restore", POST=trash.restore_task),
]

urlpatterns = [
    # A project's own route is here because deleting it deletes its tasks.
    route(
        "projects/<int:project_id>",
        GET=projects.get_project,
        PATCH=projects.update_project,
        DELETE=trash.delete_project,
    ),
    route("projects/<int:project_id>/restore", POST=trash.restore_project),
    route("projects/<int:project_id>/issues", GET=tasks.list_issues),
    route("projects/<int:project_id>/sessions", GET=tasks.list_sessions),
    route("projects/<int:project_id>/rules", GET=conversation.list_rules),
    route(
        "projects/<int:project_id>/rules/<int:rule_id>", "api-rule", DELETE=conversation.remove_rule
    ),
    route("projects/<int:project_id>/tasks", GET=tasks.list_tasks, POST=tasks.create_task),
    route(
        "tasks/<int:task_id>", GET=tasks.get_task, PATCH=tasks.update_task, DELETE=trash.delete_task
    ),
    path("tasks/<int:task_id>/", include(_conversation + _work)),
    route("trash", GET=trash.list_trash),
]
