from django.urls import include, path

from orchestrator.core.api import route
from projects import api as projects
from tasks import actions, reclaiming, worktree_actions
from tasks.api import conversation, tasks, trash, work
from tasks.api.shared import task_action
from tasks.turns import actions as turns
from worktrees.forms import PathForm, SideForm

_conversation = [
    path(
        "messages",
        route(GET=conversation.list_messages, POST=conversation.send_message),
        name="api-messages",
    ),
    path("queue", route(GET=conversation.list_queue)),
    path(
        "queue/resume",
        route(POST=task_action(turns.resume_queue, status=202)),
        name="api-resume-queue",
    ),
    path(
        "queue/<int:queued_id>",
        route(PATCH=conversation.edit_queued, DELETE=conversation.remove_queued),
        name="api-queued",
    ),
    path(
        "queue/<int:queued_id>/send",
        route(POST=conversation.send_queued_now),
        name="api-send-queued",
    ),
    path("attachments", route(POST=conversation.add_attachment), name="api-attachments"),
    path(
        "attachments/<int:attachment_id>",
        route(GET=conversation.get_attachment, DELETE=conversation.remove_attachment),
        name="api-attachment",
    ),
    path("answer", route(POST=conversation.answer)),
    path("clear", route(POST=task_action(turns.clear, status=202)), name="api-clear"),
    path("stop", route(POST=task_action(turns.stop_turn)), name="api-stop"),
    path("retry", route(POST=task_action(turns.retry_turn, status=202)), name="api-retry"),
    path(
        "skip-setup", route(POST=task_action(turns.skip_setup, status=202)), name="api-skip-setup"
    ),
    path("turns", route(GET=conversation.list_turns)),
]

_work = [
    path("sync", route(POST=work.sync_task), name="api-sync"),
    path(
        "sync/resolve",
        route(POST=task_action(worktree_actions.ask_agent_to_resolve, status=202)),
        name="api-resolve",
    ),
    path(
        "sync/choose",
        route(POST=task_action(worktree_actions.choose_side, SideForm)),
        name="api-choose-side",
    ),
    path("sync/abort", route(POST=task_action(worktree_actions.abort_sync)), name="api-abort-sync"),
    path(
        "include",
        route(POST=task_action(worktree_actions.include_file, PathForm)),
        name="api-include",
    ),
    path("rewind", route(POST=work.rewind_files), name="rewind"),
    path("repair", route(POST=task_action(worktree_actions.repair_worktree)), name="api-repair"),
    path("seen", route(POST=task_action(actions.mark_seen)), name="api-seen"),
    path("shared-changes", route(GET=work.list_shared_changes)),
    path(
        "shared-changes/<int:change_id>/keep", route(POST=work.keep_change), name="api-keep-change"
    ),
    path("shared-changes/<int:change_id>/put-back", route(POST=work.put_back), name="api-put-back"),
    path("reclaim", route(POST=task_action(reclaiming.reclaim))),
    path("unmerged", route(GET=trash.get_unmerged)),
    path("restore", route(POST=trash.restore_task), name="api-restore"),
]

urlpatterns = [
    # A project's own route is here because deleting it deletes its tasks.
    path(
        "projects/<int:project_id>",
        route(GET=projects.get_project, PATCH=projects.update_project, DELETE=trash.delete_project),
    ),
    path("projects/<int:project_id>/restore", route(POST=trash.restore_project)),
    path("projects/<int:project_id>/tasks", route(GET=tasks.list_tasks, POST=tasks.create_task)),
    path(
        "tasks/<int:task_id>",
        route(GET=tasks.get_task, PATCH=tasks.update_task, DELETE=trash.delete_task),
    ),
    path("tasks/<int:task_id>/", include(_conversation + _work)),
    path("trash", route(GET=trash.list_trash)),
]
