"""The Anthropic Messages API, as Claude Code uses it."""

import json
import re

from agents.drivers.demo.script import Directive
from tests.support.scripted_model import steps
from tests.support.scripted_model.steps import new_id, tokens


def next_step(body):
    def spell_plan(plan):
        # The CLI names the plan file after the turn's first tool call.
        files = re.findall(r"/[\w./-]+/plans/[\w-]+\.md", json.dumps(body)) or ["unnamed"]
        return [
            Directive("tool", 'ToolSearch {"query": "select:ExitPlanMode", "max_results": 1}'),
            Directive("write", f"{files[-1]} {plan}"),
            Directive("tool", "ExitPlanMode"),
        ]

    return steps.next_step(body["messages"], spell_plan)


def tool_call(body, step, directive):
    name, arguments = _tool_for(directive)
    offered = [tool["name"] for tool in body.get("tools", [])]
    kind, found = "step", steps.ending_with(name, offered)
    if not found:
        if step.searched or "ToolSearch" not in offered:
            raise ValueError(f"no tool {name} is offered")
        kind, found, arguments = "find", "ToolSearch", {"query": name, "max_results": 5}
    call_id = new_id(f"toolu_{kind}{step.number}")
    return {"type": "tool_use", "id": call_id, "name": found, "input": arguments}


def _tool_for(directive):
    match directive.verb:
        case "run":
            return "Bash", {"command": directive.rest}
        case "write":
            path, content = directive.file()
            return "Write", {"file_path": path, "content": content}
        case "ask":
            return "AskUserQuestion", {
                "questions": [{**steps.asked(directive), "multiSelect": False}]
            }
        case "todo":
            todos = [
                {"content": t.text, "activeForm": t.text, "status": t.state}
                for t in directive.todos()
            ]
            return "TodoWrite", {"todos": todos}
    return directive.tool()


def respond(body, step, call):
    stream = _events(body, step, call)
    # The first event's message is complete once all of them have been read.
    return stream if body.get("stream") else [*stream][0]["message"]  # noqa: RUF015


def _events(body, step, call):
    usage = {
        "input_tokens": tokens(body["messages"]),
        "cache_creation_input_tokens": 0,
        "cache_read_input_tokens": tokens([body.get("system"), body.get("tools")]),
    }
    content = []
    message = {
        "id": new_id("msg"),
        "type": "message",
        "role": "assistant",
        "content": content,
        "model": body["model"],
        "stop_reason": None,
        "usage": {**usage, "output_tokens": 1},
    }
    yield {"type": "message_start", "message": message}
    if thought := step.find("think"):
        yield from _text_block(content, "thinking", thought.pieces(), signature="scripted")
    yield from _text_block(content, "text", step.text())
    if call:
        index = len(content)
        content.append(call)
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call["input"])}
        yield {"type": "content_block_start", "index": index, "content_block": call | {"input": {}}}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    stop = {"stop_reason": "tool_use" if call else "end_turn"}
    message.update(stop, usage={**usage, "output_tokens": tokens(content)})
    yield {"type": "message_delta", "delta": stop, "usage": message["usage"]}
    yield {"type": "message_stop"}


def _text_block(content, kind, pieces, **extra):
    index, block = len(content), {"type": kind, kind: "", **extra}
    for piece in pieces:
        if not block[kind]:
            content.append(block)
            yield {"type": "content_block_start", "index": index, "content_block": block}
        block[kind] += piece
        delta = {"type": f"{kind}_delta", kind: piece}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
    if block[kind]:
        yield {"type": "content_block_stop", "index": index}
