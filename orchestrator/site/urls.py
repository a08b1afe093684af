from django.urls import path
from django.views.decorators.csrf import csrf_exempt

from orchestrator.core.api import route
from orchestrator.site.views import access, idleness, overview, settings, workspace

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
    path("work", route(GET=overview.work_center), name="work"),
    path("presence", route(POST=overview.note_presence)),
    path("insights", route(GET=overview.insights), name="insights"),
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
    path("api/instance/idle", route(GET=idleness.report)),
    path("drawer", route(GET=workspace.show_drawer), name="drawer"),
]
