from django.urls import path

from orchestrator.core.api import route
from orchestrator.site import views

project, task = route(GET=views.show_project), route(GET=views.show_task)

urlpatterns = [
    path("", route(GET=views.home), name="home"),
    path("login", route(GET=views.log_in)),
    path("logout", route(POST=views.log_out), name="logout"),
    path("health", route(GET=views.health)),
    path("settings", route(GET=views.show_settings), name="settings"),
    path("projects/<int:project_id>", project, {"view": "list"}, name="project"),
    path("projects/<int:project_id>/new", project, {"view": "main"}, name="new-task"),
    path(
        "projects/<int:project_id>/list/<section>", route(GET=views.more_tasks), name="more-tasks"
    ),
    path("tasks/<int:task_id>", task, {"pane": "chat"}, name="task"),
    path("tasks/<int:task_id>/diff", task, {"pane": "diff"}, name="task-diff"),
    path("tasks/<int:task_id>/context", task, {"pane": "context"}, name="task-context"),
]
