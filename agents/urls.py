from django.urls import include, path

from agents import actions, api, logins, views
from agents.views import button
from orchestrator.core.api import route

agent_pages = [
    path("check", route(POST=button(actions.check_again)), name="check-agent"),
    path("verify", route(POST=button(actions.verify, "The login works.")), name="verify-agent"),
    path(
        "login", route(POST=button(logins.begin), DELETE=button(logins.cancel)), name="agent-login"
    ),
    path("login/code", route(POST=views.paste_code), name="agent-login-code"),
    path("logout", route(POST=button(actions.sign_out, "Signed out.")), name="agent-logout"),
    path("key", route(POST=views.save_key, DELETE=button(actions.remove_key)), name="agent-key"),
    path("settings", route(POST=views.save_settings), name="agent-settings"),
]

urlpatterns = [
    path("agents/pickers", route(GET=views.run_controls), name="run-controls"),
    path("agents/preferences", route(POST=views.save_preferences), name="preferences"),
    path("agents/<slug:agent>/", include(agent_pages)),
    path("api/agents", route(GET=api.list_agents)),
    path("api/agents/<slug:agent>", route(PATCH=api.update_agent)),
    path("api/agents/<slug:agent>/verify", route(POST=api.verify_agent)),
]
