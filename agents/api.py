from dataclasses import asdict
from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse

from agents import actions, connections, registry
from agents.forms import DriverSettingsForm
from orchestrator.core import api


def list_agents(request: HttpRequest) -> HttpResponse:
    connections.ensure_checked()
    return JsonResponse({"agents": [_agent_json(agent) for agent in connections.agents()]})


def update_agent(request: HttpRequest, agent: str) -> HttpResponse:
    driver = registry.find(agent)
    actions.save_settings(driver, api.read(request, DriverSettingsForm, driver=driver))
    return JsonResponse(_agent_json(connections.get(agent)))


def verify_agent(request: HttpRequest, agent: str) -> HttpResponse:
    actions.verify(registry.find(agent))
    return JsonResponse(_agent_json(connections.get(agent)))


def _agent_json(agent: connections.Agent) -> dict[str, Any]:
    return {
        "id": agent.driver.id,
        "label": agent.driver.label,
        "connected": agent.status.connected,
        "billing": agent.status.billing,
        "capabilities": _camel_cased(agent.driver.capabilities),
        "models": [_camel_cased(model) for model in agent.models],
    }


def _camel_cased(record: Any) -> dict[str, Any]:
    return asdict(
        record, dict_factory=lambda items: {api.camel_case(name): value for name, value in items}
    )
