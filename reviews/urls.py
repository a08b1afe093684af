from django.urls import include, path

from orchestrator.core.api import route
from reviews import api, views

_request = [
    path("actions", route(POST=api.act), name="review-actions"),
    path("submissions/<int:submission_id>/artifact", route(GET=api.get_artifact)),
    path("submissions/<int:submission_id>/artifact/raw", route(GET=api.get_raw), name="review-raw"),
]

urlpatterns = [
    path("api/tasks/<int:task_id>/reviews", route(GET=api.list_reviews, POST=api.submit)),
    path("api/tasks/<int:task_id>/reviews/<int:request_id>/", include(_request)),
    path("tasks/<int:task_id>/review-panel", route(GET=views.panel), name="review-panel"),
    path(
        "tasks/<int:task_id>/reviews",
        route(GET=views.show_form, POST=views.submit),
        name="open-review",
    ),
]
