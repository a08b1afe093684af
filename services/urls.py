from django.urls import include, path

from orchestrator.core.api import route
from services import api, views

_control = route(POST=api.control)
_of_a_place = [
    path("services", route(GET=api.list_services)),
    *(
        path(f"services/<slug:name>/{verb}", _control, {"verb": verb})
        for verb in ("start", "stop", "restart")
    ),
    path("services/<slug:name>/share", route(POST=api.share)),
    path("services/<slug:name>/log", route(GET=api.get_log)),
]

urlpatterns = [
    path("api/projects/<int:project>/", include(_of_a_place)),
    path("api/tasks/<int:task>/", include(_of_a_place)),
    path("tasks/<int:task_id>/preview-panel", route(GET=views.panel), name="preview-panel"),
    path("projects/<int:project_id>/previews", route(GET=views.side_by_side), name="previews"),
    path("services/<int:service_id>", route(GET=views.open_service), name="open-service"),
]
