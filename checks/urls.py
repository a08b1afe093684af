from checks import views
from orchestrator.core.api import route

urlpatterns = [
    route("api/tasks/<int:task_id>/checks", "start-check", POST=views.start),
    route("api/checks/<int:run_id>", GET=views.get_run),
    route("api/checks/<int:run_id>/stop", "stop-check", POST=views.stop),
    route("checks/<int:run_id>/denied", "denied-check", POST=views.retry_denied),
    route(
        "tasks/<int:task_id>/checks/<slug:tree>/<slug:where>", "check-result", GET=views.show_result
    ),
]
