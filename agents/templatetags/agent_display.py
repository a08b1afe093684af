from dataclasses import dataclass
from decimal import Decimal

from django import template

from agents import connections
from agents.connections import Agent

register = template.Library()


@dataclass(frozen=True)
class Pickers:
    agents: list[Agent]
    chosen: Agent
    reasoning_levels: list[str]


@register.simple_tag
def pickers(agent_id: str, model: str) -> Pickers:
    agents = connections.agents_without_waiting()
    chosen = next((agent for agent in agents if agent.driver.id == agent_id), agents[0])
    listed = model if model in [each.id for each in chosen.models] else ""
    return Pickers(agents, chosen, chosen.reasoning_levels(listed))


@register.filter
def tokens(count: int) -> str:
    if count >= 999_500:
        return f"{count / 1e6:.1f}M"
    return f"{count / 1000:.0f}k" if count >= 10_000 else f"{count:,}"


@register.filter
def amount(dollars: Decimal | None) -> str:
    """For a form's field."""
    return f"{dollars.normalize():f}" if dollars else ""
