from functools import partial

from django.urls import include, path

from orchestrator.core.api import route
from tasks.views import (
    context,
    conversation,
    diff,
    editing,
    files,
    landing,
    memory,
    planning,
    storage,
)

_task = [
    path("second-opinion", route(POST=diff.ask_second_opinion), name="second-opinion"),
    path("edit", route(GET=editing.edit_task, POST=editing.save_task), name="edit-task"),
    path(
        "controls",
        route(GET=editing.show_controls, POST=editing.save_controls),
        name="task-controls",
    ),
    path("queue/<int:queued_id>", route(POST=conversation.edit_queued), name="edit-queued"),
    path("clear-and-retry", route(POST=conversation.clear_and_retry), name="clear-and-retry"),
    path(
        "worker-is-dead", route(POST=conversation.declare_worker_dead), name="declare-worker-dead"
    ),
    path("messages", route(GET=conversation.more_messages), name="more-messages"),
    path("title", route(POST=planning.rename_task), name="rename-task"),
    path("context-panel", route(GET=context.context_panel), name="context-panel"),
    path("files", route(GET=diff.panel), name="changed-files"),
    path("lines", route(GET=diff.file_lines), name="file-lines"),
    path("blob", route(GET=diff.blob), name="blob"),
    path("viewed", route(POST=diff.mark_viewed), name="viewed"),
    path("comment", route(GET=diff.new_comment, POST=diff.add_comment), name="new-comment"),
    path("comments/send", route(POST=diff.send_comments), name="send-comments"),
    path("file", route(GET=files.show_file, POST=files.save_file), name="file"),
    path("file/preview", route(POST=files.preview), name="file-preview"),
    path("merge", route(POST=landing.merge), name="merge"),
    path("pull-request", route(POST=landing.publish), name="publish"),
    path("pull-request/merge", route(POST=landing.merge_pull_request), name="merge-pull-request"),
    path("rewind", route(POST=landing.rewind_files), name="rewind"),
    path("size", route(GET=storage.disk_use), name="disk-use"),
    path(
        "reclaim",
        route(GET=partial(storage.confirm, what="reclaim"), POST=storage.reclaim),
        name="reclaim",
    ),
    path(
        "delete",
        route(GET=partial(storage.confirm, what="task"), POST=storage.delete_task),
        name="delete-task",
    ),
    path(
        "purge",
        route(GET=partial(storage.confirm, what="purge"), POST=storage.purge_task),
        name="purge-task",
    ),
    path("restore", route(POST=storage.restore_task), name="restore-task"),
]

_project = [
    path("tasks", route(POST=editing.create_task), name="create-task"),
    path(
        "delete",
        route(GET=storage.confirm_project, POST=storage.delete_project),
        name="delete-project",
    ),
    path("restore", route(POST=storage.restore_project), name="restore-project"),
    path("board", route(GET=planning.show_board), name="board"),
    path("tray", route(GET=planning.show_tray), name="tray"),
    path("recap", route(GET=memory.show_recap), name="recap"),
    path(
        "context",
        route(GET=memory.show_draft, POST=memory.save_draft, DELETE=memory.discard_draft),
        name="context-draft",
    ),
]

urlpatterns = [
    path("api/", include("tasks.api.urls")),
    path("projects/<int:project_id>/", include(_project)),
    path("tasks/<int:task_id>/", include(_task)),
    path("tasks/bulk", route(POST=planning.act_on_tasks), name="bulk"),
    path("tasks/in-turn", route(POST=planning.start_one_after_another), name="start-in-turn"),
    path("tasks/resume", route(POST=planning.resume_in_stages), name="resume-in-stages"),
    path("tasks/delete", route(GET=planning.preview), {"what": "tasks"}, name="delete-tasks"),
    path(
        "tasks/move",
        route(GET=partial(planning.preview, what="move"), POST=planning.move_tasks),
        name="move-tasks",
    ),
    path(
        "messages/<int:message_id>/tool", route(GET=conversation.tool_details), name="tool-details"
    ),
    path("messages/<int:message_id>/answer", route(POST=conversation.answer_card), name="answer"),
    path("turns/<int:turn_id>/prompt", route(GET=context.turn_prompt), name="turn-prompt"),
    path(
        "comments/<int:comment_id>",
        route(GET=diff.show_comment, POST=diff.edit_comment, DELETE=diff.remove_comment),
        name="comment",
    ),
    path(
        "comments/<int:comment_id>/choose", route(POST=diff.choose_comment), name="choose-comment"
    ),
    path(
        "settings/storage",
        route(GET=storage.show_storage, POST=storage.save_preferences),
        name="storage",
    ),
]
