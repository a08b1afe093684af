from dataclasses import asdict
from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse

from agents import connections
from orchestrator.core.api import camel_case


def list_agents(request: HttpRequest) -> HttpResponse:
    connections.ensure_checked()
    return JsonResponse({"agents": [_agent_json(agent) for agent in connections.agents()]})


def _agent_json(agent: connections.Agent) -> dict[str, Any]:
    capabilities = asdict(
        agent.driver.capabilities,
        dict_factory=lambda items: {camel_case(name): value for name, value in items},
    )
    return {
        "id": agent.driver.id,
        "label": agent.driver.label,
        "connected": agent.status.connected,
        "billing": agent.status.billing,
        "capabilities": capabilities,
    }
