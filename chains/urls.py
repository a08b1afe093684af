from django.urls import include, path

from chains import api, views
from orchestrator.core.api import route

_api = [
    path("sync", route(POST=api.sync)),
    path("send-back", route(POST=api.send_back), name="chain-send-back"),
    path("discard", route(POST=api.discard), name="chain-discard"),
    path("continue", route(POST=api.continue_chain), name="chain-continue"),
    path("restack", route(POST=api.restack), name="chain-restack"),
    path("steps", route(POST=api.add_step)),
    path("shift", route(POST=api.shift), name="chain-shift"),
]
_dialog = route(GET=views.show_dialog)

urlpatterns = [
    path("api/projects/<int:project_id>/chains", route(GET=api.list_chains, POST=api.create)),
    path("api/chains/<int:chain_id>", route(GET=api.get_chain)),
    path("api/chains/<int:chain_id>/", include(_api)),
    path("projects/<int:project_id>/chains", route(GET=views.show_cards), name="chain-cards"),
    path(
        "projects/<int:project_id>/chains/new",
        route(GET=views.new_chain, POST=views.create),
        name="new-chain",
    ),
    path("chains", route(POST=views.create_from_tasks), name="chain-from-tasks"),
    path("chains/<int:chain_id>/steps", route(POST=views.add_step), name="chain-add-step"),
    path("chains/<int:chain_id>/sync", route(POST=views.resolve_conflicts), name="chain-sync"),
    path(
        "chains/<int:chain_id>/send-back", _dialog, {"what": "send-back"}, name="send-back-dialog"
    ),
    path("chains/<int:chain_id>/discard", _dialog, {"what": "discard"}, name="discard-dialog"),
]
