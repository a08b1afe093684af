from openai_codex.errors import CodexError

from agents.contract import Account, Connection, ModelChoice
from agents.drivers.codex import limits
from agents.drivers.codex.server import Json, ready


def check(account: Account) -> Connection:
    # Ask the app server, because `codex login status` reports a custom provider as logged out.
    with ready(account) as server:
        billing = _billing(server.call("account/read"))
        models = server.call("model/list")["data"] if billing else []
        try:
            used = limits.windows(server.call("account/rateLimits/read")["rateLimits"])
        except CodexError:  # only a subscription has them
            used = ()
    return Connection(bool(billing), billing, tuple(map(_choice, models)), used)


def _billing(answer: Json) -> str:
    if not answer["requiresOpenaiAuth"]:
        return "Billed by the model provider in your Codex settings."
    if not answer.get("account"):
        return ""
    if answer["account"]["type"] == "chatgpt":
        return "Uses your ChatGPT subscription."
    return "Billed per token, to an API key."


def _choice(model: Json) -> ModelChoice:
    levels = tuple(each["reasoningEffort"] for each in model["supportedReasoningEfforts"])
    return ModelChoice(model["model"], model["displayName"], levels, model["isDefault"])
