from functools import partial

from django.urls import path
from django.views.decorators.csrf import csrf_exempt

from dashboard import api
from dashboard.views import (
    access,
    attempts,
    chain,
    completions,
    diff,
    inbox,
    moving,
    overview,
    settings,
    workspace,
)
from orchestrator.core.api import by_method, route
from planning.views import preview

urlpatterns = [
    route("", "home", GET=workspace.home),
    # A login form has no session to tie a token to. The gate has checked its Origin.
    path(
        "login",
        csrf_exempt(by_method(GET=access.log_in, POST=access.log_in_by_password)),
        name="login",
    ),
    route("settings/access", "access", GET=access.show_access),
    route("settings/password", "password", POST=access.set_password, DELETE=access.remove_password),
    route("settings/tokens", "tokens", POST=access.make_token),
    route("settings/tokens/<int:token_id>", "token", DELETE=access.revoke_token),
    route("settings/browsers/<slug:browser_id>", "browser", DELETE=access.revoke_browser),
    route("logout", "logout", POST=access.log_out),
    route("health", GET=access.health),
    route("settings", "settings", GET=settings.show_agents),
    route(
        "settings/automation",
        "automation",
        GET=settings.show_automation,
        POST=settings.save_automation,
    ),
    route("settings/mcp", "mcp-entry", POST=settings.make_mcp_entry),
    route("work", "work", GET=overview.show_work_center),
    route("presence", POST=overview.note_presence),
    route("insights", "insights", GET=overview.show_insights),
    route("search", "search", GET=overview.find_anything),
    route("projects/<int:project_id>", "project", GET=partial(workspace.show_project, view="list")),
    route(
        "projects/<int:project_id>/new",
        "new-task",
        GET=partial(workspace.show_project, view="main"),
    ),
    route("projects/<int:project_id>/completions", "completions", GET=completions.complete),
    route("projects/<int:project_id>/list/<section>", "more-tasks", GET=workspace.more_tasks),
    route("tasks/<int:task_id>", "task", GET=partial(workspace.show_task, pane="chat")),
    route("tasks/<int:task_id>/attempts", "attempts", GET=attempts.compare, POST=attempts.keep),
    route("tasks/<int:task_id>/diff", "task-diff", GET=partial(workspace.show_task, pane="diff")),
    route(
        "tasks/<int:task_id>/context",
        "task-context",
        GET=partial(workspace.show_task, pane="context"),
    ),
    route(
        "tasks/<int:task_id>/review", "task-review", GET=partial(workspace.show_task, pane="review")
    ),
    route(
        "tasks/<int:task_id>/preview",
        "task-preview",
        GET=partial(workspace.show_task, pane="preview"),
    ),
    route("tasks/<int:task_id>/files", "changed-files", GET=diff.panel),
    route("tasks/<int:task_id>/lines", "file-lines", GET=diff.file_lines),
    route("tasks/<int:task_id>/blob", "blob", GET=diff.blob),
    route("tasks/<int:task_id>/viewed", "viewed", POST=diff.mark_viewed),
    route("tasks/move", "move-tasks", GET=partial(preview, what="move"), POST=moving.move_tasks),
    route("chains/<int:chain_id>", "chain", GET=chain.show_chain),
    route("api/tasks/<int:task_id>/diff", GET=api.get_diff),
    route("api/tasks/<int:task_id>/move", POST=api.move),
    route("api/instance/sandbox", GET=api.get_sandbox),
    route("tasks/<int:task_id>/land", "land-from-inbox", POST=inbox.land),
    route("tasks/<int:task_id>/land-and-next", "land-and-next", POST=inbox.land_and_go_on),
    route("tasks/<int:task_id>/send-and-next", "send-and-next", POST=inbox.send_comments_and_go_on),
    route("tasks/<int:task_id>/look", "note-look", POST=diff.note_look),
    route("tasks/<int:task_id>/rendered", "blob-rendered", GET=diff.rendered),
    route("tasks/<int:task_id>/svg", "blob-svg", GET=diff.svg),
    route("work/land", "land-several", POST=inbox.land_several),
    route("api/attention", GET=api.list_attention),
    route("api/search", GET=api.find_text),
    route("api/tasks/<int:task_id>/patch", GET=api.get_patch),
    route("api/settings", GET=api.get_settings, PATCH=api.update_settings),
    route("drawer", "drawer", GET=workspace.show_drawer),
]
