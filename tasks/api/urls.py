from django.urls import include, path

from orchestrator.core.api import route
from projects import api as projects
from tasks.api import conversation, mcp, planning, tasks, trash, work
from tasks.api.shared import plain
from tasks.attention import actions as attention
from tasks.landing import pull_requests, settling, sync
from tasks.storage import reclaiming
from tasks.turns import actions as turns
from tasks.worktrees import repair

_conversation = [
    path(
        "messages",
        route(GET=conversation.list_messages, POST=conversation.send_message),
        name="api-messages",
    ),
    path("queue", route(GET=conversation.list_queue)),
    path("queue/resume", route(POST=plain(turns.resume_queue, 202)), name="api-resume-queue"),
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
    path("clear", route(POST=plain(turns.clear, 202)), name="api-clear"),
    path("stop", route(POST=plain(turns.stop_turn)), name="api-stop"),
    path("retry", route(POST=plain(turns.retry_turn, 202)), name="api-retry"),
    path("skip-setup", route(POST=plain(turns.skip_setup, 202)), name="api-skip-setup"),
    path("turns", route(GET=conversation.list_turns)),
]

_work = [
    path("diff", route(GET=work.get_diff)),
    path("merge", route(POST=work.merge)),
    path("clean-up", route(POST=plain(settling.require_settled)), name="api-clean-up"),
    path("conflicts", route(GET=work.list_clashes)),
    path("landings", route(GET=work.list_landings)),
    path("sync", route(POST=work.sync_task), name="api-sync"),
    path("sync/resolve", route(POST=plain(sync.ask_agent, 202)), name="api-resolve"),
    path("sync/choose", route(POST=work.choose_side), name="api-choose-side"),
    path("include", route(POST=work.include_file), name="api-include"),
    path("sync/abort", route(POST=plain(sync.abort)), name="api-abort-sync"),
    path("pull-request", route(GET=work.get_pull_request, POST=work.publish)),
    path("pull-request/merge", route(POST=work.merge_pull_request)),
    path("pull-request/refresh", route(POST=plain(pull_requests.refresh)), name="api-refresh-pr"),
    path("pull-request/fix-ci", route(POST=plain(pull_requests.fix_ci, 202)), name="api-fix-ci"),
    path("rewind", route(POST=work.rewind_files)),
    path("repair", route(POST=plain(repair.repair)), name="api-repair"),
    path("shared-changes", route(GET=work.list_shared_changes)),
    path(
        "shared-changes/<int:change_id>/keep", route(POST=work.keep_change), name="api-keep-change"
    ),
    path("shared-changes/<int:change_id>/put-back", route(POST=work.put_back), name="api-put-back"),
    path("reclaim", route(POST=plain(reclaiming.reclaim))),
    path("unmerged", route(GET=trash.get_unmerged)),
    path("restore", route(POST=trash.restore_task), name="api-restore"),
]

_edit, _writeup = (
    route(POST=planning.settle_edit),
    route(GET=planning.get_writeup, POST=planning.request_writeup),
)
_planning = [
    path("seen", route(POST=plain(attention.mark_seen)), name="api-seen"),
    path("snooze", route(POST=planning.snooze)),
    path("move", route(POST=planning.move)),
    path("edits/<int:edit_id>/keep", _edit, {"keeps": True}, name="api-keep-edit"),
    path("edits/<int:edit_id>/revert", _edit, {"keeps": False}, name="api-revert-edit"),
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
    path("tasks/<int:task_id>/", include(_conversation + _work + _planning)),
    path("projects/<int:project_id>/recap", _writeup, {"kind": "recap"}, name="api-recap"),
    path(
        "projects/<int:project_id>/refresh-context",
        _writeup,
        {"kind": "context"},
        name="api-refresh-context",
    ),
    path("search", route(GET=planning.find_text)),
    path("settings", route(GET=planning.get_settings, PATCH=planning.update_settings)),
    path("mcp", route(GET=mcp.list_tools, POST=mcp.call_tool)),
    path("trash", route(GET=trash.list_trash)),
]
