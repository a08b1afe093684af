from django.urls import include, path

from orchestrator.core.api import route
from reviews import api, comment_views, views

_request = [
    path("submissions/<int:submission_id>/artifact", route(GET=api.get_artifact)),
    path("submissions/<int:submission_id>/artifact/raw", route(GET=api.get_raw), name="review-raw"),
]

_comments = [
    path(
        "tasks/<int:task_id>/comment",
        route(GET=comment_views.new_comment, POST=comment_views.add_comment),
        name="new-comment",
    ),
    path(
        "tasks/<int:task_id>/comments/send",
        route(POST=comment_views.send_comments),
        name="send-comments",
    ),
    path(
        "tasks/<int:task_id>/second-opinion",
        route(POST=comment_views.ask_second_opinion),
        name="second-opinion",
    ),
    path(
        "comments/<int:comment_id>",
        route(
            GET=comment_views.show_comment,
            POST=comment_views.edit_comment,
            DELETE=comment_views.remove_comment,
        ),
        name="comment",
    ),
    path(
        "comments/<int:comment_id>/choose",
        route(POST=comment_views.choose_comment),
        name="choose-comment",
    ),
]

urlpatterns = [
    *_comments,
    path("api/tasks/<int:task_id>/reviews", route(GET=api.list_reviews, POST=api.submit)),
    path("api/tasks/<int:task_id>/reviews/<int:request_id>/", include(_request)),
    path("tasks/<int:task_id>/review-panel", route(GET=views.panel), name="review-panel"),
    path(
        "tasks/<int:task_id>/reviews",
        route(GET=views.show_form, POST=views.submit),
        name="open-review",
    ),
]
