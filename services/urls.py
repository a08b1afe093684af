from functools import partial

from django.urls import include, path

from orchestrator.core.api import route
from services import api, views

_of_a_place = [
    route("services", GET=api.list_services),
    *(
        route(f"services/<slug:name>/{verb}", POST=partial(api.control, verb=verb))
        for verb in ("start", "stop", "restart")
    ),
    route("services/<slug:name>/share", POST=api.share),
    route("services/<slug:name>/log", GET=api.get_log),
]

urlpatterns = [
    path("api/projects/<int:project>/", include(_of_a_place)),
    path("api/tasks/<int:task>/", include(_of_a_place)),
    route("tasks/<int:task_id>/preview-panel", "preview-panel", GET=views.panel),
    route("projects/<int:project_id>/previews", "previews", GET=views.side_by_side),
    route("services/<int:service_id>", "open-service", GET=views.open_service),
]
