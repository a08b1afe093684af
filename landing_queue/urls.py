from django.urls import include, path

from landing_queue import api, views
from orchestrator.core.api import route

_entry = [
    path("shift", route(POST=api.shift), name="shift-entry"),
    path("retry", route(POST=api.try_again), name="retry-entry"),
    path("send-to-agent", route(POST=api.send_to_agent), name="send-entry"),
]

urlpatterns = [
    path("api/tasks/<int:task_id>/land", route(POST=api.land_task), name="land"),
    path("api/chains/<int:chain_id>/land", route(POST=api.land_chain), name="land-chain"),
    path("api/projects/<int:project_id>/landing-queue", route(GET=api.list_entries)),
    path(
        "api/landing-queue/<int:entry_id>",
        route(GET=api.get_entry, DELETE=api.remove),
        name="entry",
    ),
    path("api/landing-queue/<int:entry_id>/", include(_entry)),
    path(
        "projects/<int:project_id>/queue",
        route(GET=views.show_queue, POST=views.land_accepted),
        name="landing-queue",
    ),
    path("projects/<int:project_id>/queue-card", route(GET=views.show_card), name="queue-card"),
    path("tasks/<int:task_id>/queue-entry", route(GET=views.show_entry), name="queue-entry"),
]
