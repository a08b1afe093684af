from functools import partial

from django.urls import include, path

from orchestrator.core.api import route
from tasks.views import context, conversation, editing, files, storage

_task = [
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
    path("title", route(POST=editing.rename_task), name="rename-task"),
    path("context-panel", route(GET=context.context_panel), name="context-panel"),
    path("file", route(GET=files.show_file, POST=files.save_file), name="file"),
    path("file/preview", route(POST=files.preview), name="file-preview"),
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
]

urlpatterns = [
    path("api/", include("tasks.api.urls")),
    path("projects/<int:project_id>/", include(_project)),
    path("tasks/<int:task_id>/", include(_task)),
    path("messages/<int:message_id>/answer", route(POST=conversation.answer_card), name="answer"),
    path(
        "messages/<int:message_id>/tool", route(GET=conversation.tool_details), name="tool-details"
    ),
    path("turns/<int:turn_id>/prompt", route(GET=context.turn_prompt), name="turn-prompt"),
    path(
        "settings/storage",
        route(GET=storage.show_storage, POST=storage.save_preferences),
        name="storage",
    ),
]
