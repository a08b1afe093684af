from django.urls import include, path

from landing import api, pull_requests, views
from landing.local import recovery
from orchestrator.core.api import route
from tasks.api.shared import task_action

_task = [
    path("land", route(POST=api.queue_task), name="land"),
    path("merge", route(POST=api.merge), name="merge"),
    path(
        "pull-request",
        route(GET=api.get_pull_request, POST=api.open_pull_request),
        name="pull-request",
    ),
    path("pull-request/merge", route(POST=api.merge_pull_request), name="merge-pull-request"),
    path(
        "pull-request/refresh",
        route(POST=task_action(pull_requests.refresh)),
        name="api-refresh-pr",
    ),
    path(
        "pull-request/fix-ci",
        route(POST=task_action(pull_requests.fix_ci, status=202)),
        name="api-fix-ci",
    ),
    path("reviews/<int:request_id>/actions", route(POST=api.decide_review), name="review-actions"),
    path("clean-up", route(POST=task_action(recovery.require_settled)), name="api-clean-up"),
    path("conflicts", route(GET=api.list_coming_conflicts)),
    path("landings", route(GET=api.list_landings)),
]

_chain = [
    path("land", route(POST=api.queue_chain), name="land-chain"),
    path("merge", route(POST=api.merge_chain), name="chain-merge"),
    path("pull-request/merge", route(POST=api.merge_chain_pull_request), name="chain-merge-pr"),
    path("rebase", route(POST=api.rebase_chain), name="chain-rebase"),
    path("resolve", route(POST=api.resolve_chain), name="chain-resolve"),
]

_entry = [
    path("shift", route(POST=api.shift_entry), name="shift-entry"),
    path("retry", route(POST=api.retry_entry), name="retry-entry"),
    path("send-to-agent", route(POST=api.send_entry_to_agent), name="send-entry"),
]

urlpatterns = [
    path("api/tasks/<int:task_id>/", include(_task)),
    path("api/chains/<int:chain_id>/", include(_chain)),
    path("api/projects/<int:project_id>/landing-queue", route(GET=api.list_entries)),
    path(
        "api/landing-queue/<int:entry_id>",
        route(GET=api.get_entry, DELETE=api.remove_entry),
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
