"""The notifications that are news for the person."""

from agents import events
from agents.drivers.codex.server import Json
from agents.events import Notice


def notice_of(method: str, params: Json) -> Notice | None:
    match method:
        case "model/rerouted":
            return Notice(f"{params['toModel']} answers in place of {params['fromModel']}.")
        case "model/verification":
            return Notice("The model’s provider asks you to verify your account.", is_standing=True)
        case "item/completed" if params["item"]["type"] == "hookPrompt":
            said = " ".join(each["text"] for each in params["item"]["fragments"])
            return Notice(f"A hook told the agent: {said}")
        case "warning" | "guardianWarning":
            return Notice(params["message"], is_standing=True)
        case "configWarning" | "deprecationNotice" if not _is_our_doing(params["summary"]):
            text = f"{params['summary']} {params.get('details') or ''}".strip()
            return Notice(text, is_standing=True)
        case "mcpServer/startupStatus/updated" if params["status"] == "failed":
            return events.broken_server(params["name"], params.get("error") or "")
        case "hook/completed" if params["run"]["status"] in ("failed", "blocked", "stopped"):
            said = " ".join(each["text"] for each in params["run"]["entries"])
            return Notice(f"A {params['run']['eventName']} hook {params['run']['status']}. {said}")
        case "thread/goal/updated" if params["goal"]["status"] != "active":
            state = _GOAL_STATES.get(status := params["goal"]["status"], status)
            return Notice(f"The goal is {state}: {params['goal']['objective']}", is_standing=True)
    return None


_GOAL_STATES = {"usageLimited": "held by a usage limit", "budgetLimited": "out of its token budget"}


def _is_our_doing(summary: str) -> bool:
    """We use the bundled bubblewrap on purpose, and the project's settings say what is trusted."""
    return "bundled bubblewrap" in summary or "until the project is trusted" in summary
