from functools import partial

from django.urls import include, path

from chains import advancing, api, planning, restacking, revising, views
from chains.api import chain_action
from chains.forms import SendBackForm, ShiftForm, StepForm, SyncForm
from orchestrator.core.api import route
from worktrees.forms import CommitForm

_api = [
    route("sync", POST=chain_action(revising.prepare_resolution, SyncForm)),
    route(
        "send-back",
        "chain-send-back",
        POST=chain_action(revising.send_back, SendBackForm, status=202),
    ),
    route("discard", "chain-discard", POST=api.discard),
    route(
        "continue",
        "chain-continue",
        POST=chain_action(advancing.continue_chain, CommitForm, status=202),
    ),
    route("restack", "chain-restack", POST=chain_action(restacking.restack, CommitForm)),
    route("steps", POST=chain_action(planning.add_step, StepForm, status=201)),
    route("shift", "chain-shift", POST=chain_action(planning.shift, ShiftForm)),
]


urlpatterns = [
    route("api/projects/<int:project_id>/chains", GET=api.list_chains, POST=api.create),
    route("api/chains/<int:chain_id>", GET=api.get_chain),
    path("api/chains/<int:chain_id>/", include(_api)),
    route("projects/<int:project_id>/chains", "chain-cards", GET=views.show_cards),
    route(
        "projects/<int:project_id>/chains/new", "new-chain", GET=views.new_chain, POST=views.create
    ),
    route("chains", "chain-from-tasks", POST=views.create_from_tasks),
    route("chains/<int:chain_id>/steps", "chain-add-step", POST=views.add_step),
    route("chains/<int:chain_id>/sync", "chain-sync", POST=views.resolve_conflicts),
    route(
        "chains/<int:chain_id>/send-back",
        "send-back-dialog",
        GET=partial(views.show_dialog, what="send-back"),
    ),
    route(
        "chains/<int:chain_id>/discard",
        "discard-dialog",
        GET=partial(views.show_dialog, what="discard"),
    ),
]
