from functools import partial

from django.urls import include, path

from chains.api import chain_action
from landing import (
    actions,
    api,
    forge_views,
    keeping_green,
    landed_steps,
    pull_requests,
    queue,
    team_review,
    turn_checks,
    views,
)
from landing.forms import (
    ChainMergeForm,
    ChainProposalForm,
    KeepGreenForm,
    MergeForm,
    ProposalForm,
    ReplyForm,
    ShiftForm,
    ThreadsForm,
)
from landing.local import recovery
from landing.models import LandingRequest, Route
from orchestrator.core.api import route
from tasks.api.shared import task_action
from worktrees.forms import CommitForm

_REBASED = "The steps now stand on the latest base."


def _by(way: Route) -> partial[LandingRequest]:
    return partial(actions.land, route=way)


_task = [
    route("land", "land", POST=api.queue_task),
    route("merge", "merge", POST=task_action(_by(Route.MERGE), MergeForm)),
    route(
        "pull-request",
        "pull-request",
        GET=api.get_pull_request,
        POST=task_action(_by(Route.OPEN_PULL_REQUEST), ProposalForm),
    ),
    route("pull-request/merge", "merge-pull-request", POST=api.merge_pull_request),
    route("pull-request/refresh", "api-refresh-pr", POST=task_action(pull_requests.refresh)),
    route("pull-request/fix-ci", "api-fix-ci", POST=task_action(team_review.fix_ci, status=202)),
    route(
        "pull-request/send-comments",
        "send-threads",
        POST=task_action(team_review.send_comments, ThreadsForm, status=202),
    ),
    route("pull-request/reply", "reply-to-thread", POST=task_action(team_review.reply, ReplyForm)),
    route("pull-request/pull", "pull-theirs", POST=api.pull_their_commits),
    route(
        "pull-request/keep-green",
        "keep-green",
        POST=task_action(keeping_green.switch, KeepGreenForm),
    ),
    route("pull-request/ready", "mark-ready", POST=task_action(pull_requests.mark_ready)),
    route("pull-request/forget", "forget-pr", POST=task_action(pull_requests.forget)),
    route("reviews/<int:request_id>/actions", "review-actions", POST=api.decide_review),
    route("clean-up", "api-clean-up", POST=task_action(recovery.require_settled)),
    route("check-again", "check-again", POST=task_action(turn_checks.check_again, status=202)),
    route("send-back", "send-back", POST=task_action(turn_checks.send_back, status=202)),
    route("conflicts", GET=api.list_coming_conflicts),
    route("landings", GET=api.list_landings),
]

_chain = [
    route("land", "land-chain", POST=api.queue_chain),
    route("merge", "chain-merge", POST=chain_action(actions.land_now, ChainProposalForm)),
    route(
        "pull-request/merge",
        "chain-merge-pr",
        POST=chain_action(_by(Route.MERGE_PULL_REQUEST), ChainMergeForm),
    ),
    route(
        "rebase",
        "chain-rebase",
        POST=chain_action(landed_steps.rebase_chain, CommitForm, toast=_REBASED),
    ),
    route("resolve", "chain-resolve", POST=chain_action(landed_steps.resolve_restack, status=202)),
]

_entry = [
    route("shift", "shift-entry", POST=api.entry_action(queue.shift, ShiftForm)),
    route("retry", "retry-entry", POST=api.retry_entry),
    route("send-to-agent", "send-entry", POST=api.entry_action(queue.send_to_agent, status=202)),
]

urlpatterns = [
    path("api/tasks/<int:task_id>/", include(_task)),
    path("api/chains/<int:chain_id>/", include(_chain)),
    route("api/projects/<int:project_id>/landing-queue", GET=api.list_entries),
    route(
        "api/landing-queue/<int:entry_id>",
        "entry",
        GET=api.get_entry,
        DELETE=api.entry_action(queue.remove),
    ),
    path("api/landing-queue/<int:entry_id>/", include(_entry)),
    route(
        "projects/<int:project_id>/queue",
        "landing-queue",
        GET=views.show_queue,
        POST=views.land_accepted,
    ),
    route(
        "projects/<int:project_id>/push", "push-base", GET=views.show_unpushed, POST=views.push_base
    ),
    route("api/projects/<int:project_id>/go-on", POST=api.go_on_with),
    route(
        "projects/<int:project_id>/issues",
        "issues",
        GET=forge_views.show_issues,
        POST=forge_views.take_issues,
    ),
    route(
        "projects/<int:project_id>/pushed-work",
        "pushed-work",
        GET=forge_views.show_pushed_work,
        POST=forge_views.go_on,
    ),
    route("tasks/<int:task_id>/proposal", "proposal", GET=forge_views.show_proposal),
    route("chains/<int:chain_id>/proposal", "chain-proposal", GET=forge_views.show_chain_proposal),
    route("tasks/<int:task_id>/thread", "thread", GET=forge_views.show_reply),
    route("projects/<int:project_id>/queue-card", "queue-card", GET=views.show_card),
    route("tasks/<int:task_id>/queue-entry", "queue-entry", GET=views.show_entry),
]
