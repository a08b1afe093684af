from django.urls import include, path

from agents import actions, api, logins, registry, views
from agents.forms import CodeForm, KeyForm
from orchestrator.core.api import Adapter, route

button = Adapter(registry.find)

agent_pages = [
    route("check", "check-agent", POST=button(actions.check_again)),
    route("verify", "verify-agent", POST=button(actions.verify, toast="The login works.")),
    route("login", "agent-login", POST=button(logins.begin), DELETE=button(logins.cancel)),
    route(
        "login/code",
        "agent-login-code",
        POST=button(logins.paste_code, CodeForm, toast="Checking the code…"),
    ),
    route("logout", "agent-logout", POST=button(actions.sign_out, toast="Signed out.")),
    route(
        "key",
        "agent-key",
        POST=button(actions.save_key, KeyForm, toast="The key is saved."),
        DELETE=button(actions.remove_key),
    ),
    route("settings", "agent-settings", POST=views.save_settings),
]

urlpatterns = [
    route("agents/pickers", "run-controls", GET=views.run_controls),
    route("agents/preferences", "preferences", POST=views.save_preferences),
    path("agents/<slug:agent>/", include(agent_pages)),
    route("api/agents", GET=api.list_agents),
    route("api/agents/<slug:agent>", PATCH=api.update_agent),
    route("api/agents/<slug:agent>/verify", POST=api.verify_agent),
]
