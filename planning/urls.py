from functools import partial

from django.urls import URLPattern, include, path

from orchestrator.core.api import route
from planning import agent_edits, api, mcp, snoozes, views, writeup_views
from planning.forms import SnoozeForm
from planning.models import WriteupKind
from tasks.api.shared import part_action, task_action

_edit = part_action(lambda task: task.agent_edits.all())


def _writeup(pattern: str, name: str, kind: WriteupKind) -> URLPattern:
    read, ask = partial(api.get_writeup, kind=kind), partial(api.request_writeup, kind=kind)
    return route(pattern, name, GET=read, POST=ask)


_api = [
    route("tasks/<int:task_id>/snooze", POST=task_action(snoozes.snooze, SnoozeForm)),
    route(
        "tasks/<int:task_id>/edits/<int:edit_id>/keep",
        "api-keep-edit",
        POST=_edit(agent_edits.keep),
    ),
    route(
        "tasks/<int:task_id>/edits/<int:edit_id>/revert",
        "api-revert-edit",
        POST=_edit(agent_edits.revert),
    ),
    _writeup("projects/<int:project_id>/recap", "api-recap", WriteupKind.RECAP),
    _writeup(
        "projects/<int:project_id>/refresh-context", "api-refresh-context", WriteupKind.CONTEXT
    ),
    route("mcp", GET=mcp.list_tools, POST=mcp.call_tool),
]

_project = [
    route("board", "board", GET=views.show_board),
    route("tray", "tray", GET=views.show_tray),
    route("recap", "recap", GET=writeup_views.show_recap),
    route(
        "context",
        "context-draft",
        GET=writeup_views.show_draft,
        POST=writeup_views.save_draft,
        DELETE=writeup_views.discard_draft,
    ),
]

urlpatterns = [
    path("api/", include(_api)),
    path("projects/<int:project_id>/", include(_project)),
    route("tasks/bulk", "bulk", POST=views.act_on_tasks),
    route("tasks/in-turn", "start-in-turn", POST=views.start_one_after_another),
    route("tasks/resume", "resume-in-stages", POST=views.retry_staggered),
    route("tasks/delete", "delete-tasks", GET=partial(views.preview, what="tasks")),
]
