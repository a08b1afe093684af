from django.urls import include, path

from orchestrator.core.api import Adapter, route
from orchestrator.core.lookup import find
from reviews import api, comment_views, comments, second_opinions, views
from reviews.forms import CommentForm, CommentTextForm, SecondOpinionForm
from reviews.models import LineComment
from tasks.api.shared import task_page_action

_comment = Adapter(lambda comment_id: find(LineComment, comment_id))

_request = [
    route("submissions/<int:submission_id>/artifact", GET=api.get_artifact),
    route("submissions/<int:submission_id>/artifact/raw", "review-raw", GET=api.get_raw),
]

_comments = [
    route(
        "tasks/<int:task_id>/comment",
        "new-comment",
        GET=comment_views.new_comment,
        POST=task_page_action(comments.add_comment, CommentForm),
    ),
    route("tasks/<int:task_id>/comments/send", "send-comments", POST=comment_views.send_comments),
    route(
        "tasks/<int:task_id>/second-opinion",
        "second-opinion",
        POST=task_page_action(second_opinions.request, SecondOpinionForm),
    ),
    route(
        "comments/<int:comment_id>",
        "comment",
        GET=comment_views.show_comment,
        POST=_comment(comments.edit_comment, CommentTextForm),
        DELETE=_comment(comments.remove_comment),
    ),
    route(
        "comments/<int:comment_id>/choose", "choose-comment", POST=_comment(comments.choose_comment)
    ),
]

urlpatterns = [
    *_comments,
    route("api/tasks/<int:task_id>/reviews", GET=api.list_reviews, POST=api.submit),
    path("api/tasks/<int:task_id>/reviews/<int:request_id>/", include(_request)),
    route("tasks/<int:task_id>/review-panel", "review-panel", GET=views.panel),
    route("tasks/<int:task_id>/reviews", "open-review", GET=views.show_form, POST=views.submit),
]
