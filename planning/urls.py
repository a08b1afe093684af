from django.urls import include, path

from orchestrator.core.api import route
from planning import api, mcp, snoozes, views, writeup_views
from planning.forms import SnoozeForm
from tasks.api.shared import task_action

_edit = route(POST=api.settle_edit)
_writeup = route(GET=api.get_writeup, POST=api.request_writeup)

_api = [
    path("tasks/<int:task_id>/snooze", route(POST=task_action(snoozes.snooze, SnoozeForm))),
    path(
        "tasks/<int:task_id>/edits/<int:edit_id>/keep", _edit, {"keeps": True}, name="api-keep-edit"
    ),
    path(
        "tasks/<int:task_id>/edits/<int:edit_id>/revert",
        _edit,
        {"keeps": False},
        name="api-revert-edit",
    ),
    path("projects/<int:project_id>/recap", _writeup, {"kind": "recap"}, name="api-recap"),
    path(
        "projects/<int:project_id>/refresh-context",
        _writeup,
        {"kind": "context"},
        name="api-refresh-context",
    ),
    path("mcp", route(GET=mcp.list_tools, POST=mcp.call_tool)),
]

_project = [
    path("board", route(GET=views.show_board), name="board"),
    path("tray", route(GET=views.show_tray), name="tray"),
    path("recap", route(GET=writeup_views.show_recap), name="recap"),
    path(
        "context",
        route(
            GET=writeup_views.show_draft,
            POST=writeup_views.save_draft,
            DELETE=writeup_views.discard_draft,
        ),
        name="context-draft",
    ),
]

urlpatterns = [
    path("api/", include(_api)),
    path("projects/<int:project_id>/", include(_project)),
    path("tasks/bulk", route(POST=views.act_on_tasks), name="bulk"),
    path("tasks/in-turn", route(POST=views.start_one_after_another), name="start-in-turn"),
    path("tasks/resume", route(POST=views.resume_in_stages), name="resume-in-stages"),
    path("tasks/delete", route(GET=views.preview), {"what": "tasks"}, name="delete-tasks"),
]
