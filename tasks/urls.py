from django.urls import include, path

from orchestrator.core.api import route
from tasks import api
from tasks.views import conversation, diff, editing

task_pages = [
    path("edit", route(GET=editing.edit_task, POST=editing.save_task), name="edit-task"),
    path("older", route(GET=conversation.older_messages), name="older-messages"),
    path("files", route(GET=diff.changed_files), name="changed-files"),
    path("lines", route(GET=diff.file_lines), name="file-lines"),
    path("merge", route(POST=diff.merge), name="merge"),
]

task_api = [
    path("messages", route(GET=api.list_messages, POST=api.send_message), name="api-messages"),
    path("queue/resume", route(POST=api.resume_queue), name="api-resume-queue"),
    path("queue/<int:queued_id>", route(DELETE=api.remove_queued), name="api-queued"),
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
    path("api/projects/<int:project_id>/tasks", route(GET=api.list_tasks, POST=api.create_task)),
    path("api/tasks/<int:task_id>", route(GET=api.get_task, PATCH=api.update_task)),
    path("api/tasks/<int:task_id>/", include(task_api)),
]
