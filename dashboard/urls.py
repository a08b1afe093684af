from functools import partial

from django.urls import path
from django.views.decorators.csrf import csrf_exempt

from dashboard import api
from dashboard.views import access, chain, diff, moving, overview, settings, workspace
from orchestrator.core.api import route
from planning.views import preview

project, task = route(GET=workspace.show_project), route(GET=workspace.show_task)

urlpatterns = [
    path("", route(GET=workspace.home), name="home"),
    # A login form has no session to tie a token to. The gate has checked its Origin.
    path(
        "login", csrf_exempt(route(GET=access.log_in, POST=access.log_in_by_password)), name="login"
    ),
    path("settings/access", route(GET=access.show_access), name="access"),
    path(
        "settings/password",
        route(POST=access.set_password, DELETE=access.remove_password),
        name="password",
    ),
    path("settings/tokens", route(POST=access.make_token), name="tokens"),
    path("settings/tokens/<int:token_id>", route(DELETE=access.revoke_token), name="token"),
    path(
        "settings/browsers/<slug:browser_id>", route(DELETE=access.revoke_browser), name="browser"
    ),
    path("logout", route(POST=access.log_out), name="logout"),
    path("health", route(GET=access.health)),
    path("settings", route(GET=settings.show_agents), name="settings"),
    path(
        "settings/automation",
        route(GET=settings.show_automation, POST=settings.save_automation),
        name="automation",
    ),
    path("settings/mcp", route(POST=settings.make_mcp_entry), name="mcp-entry"),
    path("work", route(GET=overview.show_work_center), name="work"),
    path("presence", route(POST=overview.note_presence)),
    path("insights", route(GET=overview.show_insights), name="insights"),
    path("search", route(GET=overview.find_anything), name="search"),
    path("projects/<int:project_id>", project, {"view": "list"}, name="project"),
    path("projects/<int:project_id>/new", project, {"view": "main"}, name="new-task"),
    path(
        "projects/<int:project_id>/list/<section>",
        route(GET=workspace.more_tasks),
        name="more-tasks",
    ),
    path("tasks/<int:task_id>", task, {"pane": "chat"}, name="task"),
    path("tasks/<int:task_id>/diff", task, {"pane": "diff"}, name="task-diff"),
    path("tasks/<int:task_id>/context", task, {"pane": "context"}, name="task-context"),
    path("tasks/<int:task_id>/review", task, {"pane": "review"}, name="task-review"),
    path("tasks/<int:task_id>/preview", task, {"pane": "preview"}, name="task-preview"),
    path("tasks/<int:task_id>/files", route(GET=diff.panel), name="changed-files"),
    path("tasks/<int:task_id>/lines", route(GET=diff.file_lines), name="file-lines"),
    path("tasks/<int:task_id>/blob", route(GET=diff.blob), name="blob"),
    path("tasks/<int:task_id>/viewed", route(POST=diff.mark_viewed), name="viewed"),
    path(
        "tasks/move",
        route(GET=partial(preview, what="move"), POST=moving.move_tasks),
        name="move-tasks",
    ),
    path("chains/<int:chain_id>", route(GET=chain.show_chain), name="chain"),
    path("api/tasks/<int:task_id>/diff", route(GET=api.get_diff)),
    path("api/tasks/<int:task_id>/move", route(POST=api.move)),
    path("api/search", route(GET=api.find_text)),
    path("api/settings", route(GET=api.get_settings, PATCH=api.update_settings)),
    path("drawer", route(GET=workspace.show_drawer), name="drawer"),
]
