"""A small MCP server, in plain JSON so that it starts at once. `look` only reads."""

import json
import sys

FORM = {"type": "object", "properties": {"size": {"type": "integer"}}, "required": ["size"]}
ELICITED = {
    "form": {"message": "How many?", "requestedSchema": FORM},
    "link": {
        "mode": "url",
        "message": "Sign in",
        "url": "http://127.0.0.1/in",
        "elicitationId": "1",
    },
}
TOOLS = [
    {"name": name, "inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": reads}}
    for name, reads in (("look", True), ("change", False), ("form", True), ("link", True))
]


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def call(name):
    if name not in ELICITED:
        return f"Ran {name}"
    send(id="asked", method="elicitation/create", params=ELICITED[name])
    answer = next(each for each in map(json.loads, sys.stdin) if each.get("id") == "asked")
    return json.dumps(answer.get("result", answer))


if __name__ == "__main__":
    for request in map(json.loads, sys.stdin):
        match request:
            case {"id": key, "method": "initialize", "params": {"protocolVersion": version}}:
                about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "s", "version": "1"}}
                send(id=key, result={"protocolVersion": version, **about})
            case {"id": key, "method": "tools/list"}:
                send(id=key, result={"tools": TOOLS})
            case {"id": key, "method": "tools/call", "params": {"name": name}}:
                send(id=key, result={"content": [{"type": "text", "text": call(name)}]})
            case {"id": key, "method": _}:
                send(id=key, error={"code": -32601, "message": "No such method"})
