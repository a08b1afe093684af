from functools import partial

from django.urls import include, path

from orchestrator.core.api import route
from tasks.api.shared import task_page_action
from tasks.turns import actions as turns
from tasks.views import context, conversation, editing, files, sessions, storage

_task = [
    route("edit", "edit-task", GET=editing.edit_task, POST=editing.save_task),
    route("controls", "task-controls", GET=editing.show_controls, POST=editing.save_controls),
    route("clear-and-retry", "clear-and-retry", POST=task_page_action(turns.clear_and_retry)),
    route("worker-is-dead", "declare-worker-dead", POST=conversation.declare_worker_dead),
    route("denied-setup", "denied-setup", POST=conversation.retry_denied_setup),
    route("messages", "more-messages", GET=conversation.more_messages),
    route("fork", "fork", GET=sessions.show_fork, POST=sessions.fork),
    route("resume-command", "resume-command", GET=sessions.show_resume_command),
    route("title", "rename-task", POST=editing.rename_task),
    route("context-panel", "context-panel", GET=context.context_panel),
    route("file", "file", GET=files.show_file, POST=files.save_file),
    route("file/image", "file-image", GET=files.show_image),
    route("file/preview", "file-preview", POST=files.preview),
    route("size", "disk-use", GET=storage.disk_use),
    route("reclaim", "reclaim", GET=partial(storage.confirm, what="reclaim"), POST=storage.reclaim),
    route(
        "delete", "delete-task", GET=partial(storage.confirm, what="task"), POST=storage.delete_task
    ),
    route(
        "purge", "purge-task", GET=partial(storage.confirm, what="purge"), POST=storage.purge_task
    ),
    route("restore", "restore-task", POST=storage.restore_task),
]

_project = [
    route("tasks", "create-task", POST=editing.create_task),
    route("sessions", "sessions", GET=sessions.show_sessions, POST=sessions.import_session),
    route("delete", "delete-project", GET=storage.confirm_project, POST=storage.delete_project),
    route("restore", "restore-project", POST=storage.restore_project),
]

urlpatterns = [
    path("api/", include("tasks.api.urls")),
    path("projects/<int:project_id>/", include(_project)),
    path("tasks/<int:task_id>/", include(_task)),
    route("messages/<int:message_id>/answer", "answer", POST=conversation.answer_card),
    route("messages/<int:message_id>/tool", "tool-details", GET=conversation.tool_details),
    route("turns/<int:turn_id>/prompt", "turn-prompt", GET=context.turn_prompt),
    route("settings/no-sandbox", "no-sandbox", POST=conversation.go_on_without_sandbox),
    route("settings/storage", "storage", GET=storage.show_storage, POST=storage.save_preferences),
]
