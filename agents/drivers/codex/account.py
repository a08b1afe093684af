from agents.contract import Connection
from agents.drivers.codex.server import AppServer


def check() -> Connection:
    # `codex login status` would call a custom provider logged out.
    with AppServer() as client:
        client.initialize()
        answer = client.account_read()
    if not answer.requires_openai_auth:
        return Connection(True, "Billed by the model provider in your Codex settings.")
    if answer.account is None:
        return Connection(False)
    if answer.account.root.type == "chatgpt":
        return Connection(True, "Uses your ChatGPT subscription.")
    return Connection(True, "Billed per token, to an API key.")
