"""Converts the CLI's running totals of tokens and cost into the amount spent by each result."""

from collections.abc import Mapping
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

from claude_agent_sdk import RateLimitInfo, ResultMessage

from agents import pricing
from agents.events import PlanWindow, Spent

Totals = dict[str, float]

_WINDOW_NAMES = {"five_hour": "5 hours", "seven_day": "7 days"}


def totals_of(result: ResultMessage) -> Totals:
    models = (result.model_usage or {}).values()
    cached = sum(each["cacheReadInputTokens"] for each in models)
    fresh = sum(each["inputTokens"] + each["cacheCreationInputTokens"] for each in models)
    output = sum(each["outputTokens"] for each in models)
    # For a model that it does not know, the CLI makes a price up.
    unpriced = (each for each in models if each.get("costBasis") == "unknown")
    return {
        "unpriced": sum(each["inputTokens"] + each["outputTokens"] for each in unpriced),
        "input": fresh + cached,
        "cached": cached,
        "output": output,
        "cost": result.total_cost_usd or 0,
    }


def input_tokens(usage: Mapping[str, Any]) -> int:
    names = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
    return sum(usage.get(name) or 0 for name in names)


def estimate(usage: Mapping[str, Any], model: str) -> Spent:
    cached, output = usage.get("cache_read_input_tokens") or 0, usage.get("output_tokens") or 0
    return pricing.estimate(model, input_tokens(usage), cached, output)


def spent(result: ResultMessage, before: Mapping[str, float], model: str) -> Spent:
    change = {name: value - before.get(name, 0) for name, value in totals_of(result).items()}
    own = result.usage or {}
    if min(change.values()) < 0 or change["input"] < input_tokens(own):
        # A CLI that was killed loses part of its totals, so use this result's own token count.
        return estimate(own, model)
    cost = None if change["unpriced"] else Decimal(f"{change['cost']:.6f}")
    return Spent(int(change["input"]), int(change["cached"]), int(change["output"]), cost)


def windows(limit: RateLimitInfo) -> tuple[PlanWindow, ...]:
    found = dict(limit.raw.get("unifiedWindows") or {})
    used = 1 if limit.status == "rejected" else limit.utilization
    if limit.rate_limit_type and used is not None:
        found.setdefault(limit.rate_limit_type, {"utilization": used, "resetsAt": limit.resets_at})
    return tuple(
        PlanWindow(
            _WINDOW_NAMES.get(name) or name.replace("seven_day", "7 days,").replace("_", " "),
            round(100 * each["utilization"], 1),
            each.get("resetsAt") and datetime.fromtimestamp(each["resetsAt"], UTC),
        )
        for name, each in found.items()
    )
