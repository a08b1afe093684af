from django.urls import path

from checks import views
from orchestrator.core.api import route

urlpatterns = [
    path("api/tasks/<int:task_id>/checks", route(POST=views.start), name="start-check"),
    path("api/checks/<int:run_id>", route(GET=views.get_run)),
    path("api/checks/<int:run_id>/stop", route(POST=views.stop), name="stop-check"),
    path(
        "tasks/<int:task_id>/checks/<slug:tree>/<slug:where>",
        route(GET=views.show_result),
        name="check-result",
    ),
]
