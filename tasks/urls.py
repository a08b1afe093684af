from django.urls import include, path

from orchestrator.core.api import route
from tasks import api
from tasks.views import context, conversation, diff, editing

task_pages = [
    path("edit", route(GET=editing.edit_task, POST=editing.save_task), name="edit-task"),
    path(
        "controls",
        route(GET=editing.show_controls, POST=editing.save_controls),
        name="task-controls",
    ),
    path("queue/<int:queued_id>", route(POST=conversation.edit_queued), name="edit-queued"),
    path("clear-and-retry", route(POST=conversation.clear_and_retry), name="clear-and-retry"),
    path("context-panel", route(GET=context.context_panel), name="context-panel"),
    path("older", route(GET=conversation.older_messages), name="older-messages"),
    path("files", route(GET=diff.changed_files), name="changed-files"),
    path("lines", route(GET=diff.file_lines), name="file-lines"),
    path("merge", route(POST=diff.merge), name="merge"),
]

task_api = [
    path("messages", route(GET=api.list_messages, POST=api.send_message), name="api-messages"),
    path("queue/resume", route(POST=api.resume_queue), name="api-resume-queue"),
    path(
        "queue/<int:queued_id>",
        route(PATCH=api.edit_queued, DELETE=api.remove_queued),
        name="api-queued",
    ),
    path("queue/<int:queued_id>/send", route(POST=api.send_queued_now), name="api-send-queued"),
    path("queue", route(GET=api.list_queue)),
    path("attachments", route(POST=api.add_attachment), name="api-attachments"),
    path(
        "attachments/<int:attachment_id>",
        route(GET=api.get_attachment, DELETE=api.remove_attachment),
        name="api-attachment",
    ),
    path("clear", route(POST=api.clear), name="api-clear"),
    path("answer", route(POST=api.answer)),
    path("stop", route(POST=api.stop), name="api-stop"),
    path("retry", route(POST=api.retry), name="api-retry"),
    path("turns", route(GET=api.list_turns)),
    path("diff", route(GET=api.get_diff)),
    path("merge", route(POST=api.merge)),
]

urlpatterns = [
    path("projects/<int:project_id>/tasks", route(POST=editing.create_task), name="create-task"),
    path("tasks/<int:task_id>/", include(task_pages)),
    path(
        "messages/<int:message_id>/tool", route(GET=conversation.tool_details), name="tool-details"
    ),
    path("messages/<int:message_id>/answer", route(POST=conversation.answer_card), name="answer"),
    path("turns/<int:turn_id>/prompt", route(GET=context.turn_prompt), name="turn-prompt"),
    path("api/projects/<int:project_id>/tasks", route(GET=api.list_tasks, POST=api.create_task)),
    path("api/tasks/<int:task_id>", route(GET=api.get_task, PATCH=api.update_task)),
    path("api/tasks/<int:task_id>/", include(task_api)),
]
