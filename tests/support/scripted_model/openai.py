"""The OpenAI Responses API, as Codex uses it."""

import json
import re

from agents.drivers.demo.script import Directive
from tests.support.scripted_model import steps
from tests.support.scripted_model.steps import Step, new_id, tokens

STILL_RUNNING = re.compile(r"^(Process|Script) running with (?:session|cell) ID (\w+)", re.M)
CODE_MODE_CALL = """\
const t = ALL_TOOLS.find(t => t.name.endsWith({name}));
if (!t) throw new Error('no such tool is offered');
let r = await tools[t.name]({arguments});
for (text(r); r?.session_id; text(r))
  r = await tools.write_stdin({{session_id: r.session_id, chars: ''}});"""


def next_step(body):
    step = steps.next_step(body["input"], _spell_plan)
    wait = _keep_waiting(body)
    return Step(step.number - 1, [wait]) if wait else step


def _keep_waiting(body):
    """Codex hands a slow call back unfinished."""
    last = next((item for item in reversed(body["input"]) if item.get("role") != "developer"), {})
    output = "".join(block.get("text", "") for block in steps.blocks(last.get("output")))
    if not (running := STILL_RUNNING.search(output.split("Output:")[0])):
        return None
    if running[1] == "Script":
        name, arguments = "wait", {"cell_id": running[2]}
    else:
        name, arguments = "write_stdin", {"session_id": int(running[2])}
    return Directive("tool", f"{name} {json.dumps({**arguments, 'yield_time_ms': 30000})}")


def _spell_plan(plan):
    return [Directive("say", rf"<proposed_plan>\n{plan}\n</proposed_plan>")]


def tool_call(body, step, directive):
    name, arguments = _tool_for(directive)
    listed = [tool for part in [body, *body["input"]] for tool in part.get("tools", [])]
    offered = {tool["name"]: tool for tool in listed if tool["type"] in ("function", "custom")}
    for group in listed:
        for tool in group.get("tools", []):
            offered[f"{group['name']}__{tool['name']}"] = {**tool, "namespace": group["name"]}
    if not (found := steps.ending_with(name, offered)):
        if found := steps.ending_with("exec", offered):  # tools are called from JavaScript
            arguments = CODE_MODE_CALL.format(
                name=json.dumps(name), arguments=json.dumps(arguments)
            )
        elif not step.searched and any(tool["type"] == "tool_search" for tool in listed):
            return {
                "type": "tool_search_call",
                "call_id": new_id(f"call_find{step.number}"),
                "execution": "client",
                "arguments": {"query": name},
            }
        else:
            raise ValueError(f"no tool {name} is offered")
    call = {key: value for key, value in offered[found].items() if key in ("name", "namespace")}
    call["call_id"] = new_id(f"call_step{step.number}")
    if offered[found]["type"] == "custom":
        return {**call, "type": "custom_tool_call", "input": arguments}
    return {**call, "type": "function_call", "arguments": json.dumps(arguments)}


def _tool_for(directive):
    match directive.verb:
        case "run":
            return "exec_command", {"cmd": directive.rest}
        case "write":
            path, content = directive.file()
            added = "".join(f"+{line}\n" for line in content.split("\n")[:-1])
            return "apply_patch", f"*** Begin Patch\n*** Add File: {path}\n{added}*** End Patch"
        case "ask":
            return "request_user_input", {"questions": [{**steps.asked(directive), "id": "asked"}]}
        case "todo":
            return "update_plan", {
                "plan": [{"step": t.text, "status": t.state} for t in directive.todos()]
            }
    return directive.tool()


def respond(body, step, call):
    response_id, text = new_id("resp"), ""
    yield {"type": "response.created", "response": {"id": response_id}}
    if thought := step.find("think"):
        summary = [{"type": "summary_text", "text": thought.text}]
        reasoning = {"type": "reasoning", "id": new_id("rs"), "summary": summary}
        yield {"type": "response.output_item.done", "item": reasoning}
    item = {
        "type": "message",
        "id": new_id("msg"),
        "role": "assistant",
        "content": [],
        "phase": "commentary" if call else "final_answer",
    }
    for piece in step.text():
        if not text:
            yield {"type": "response.output_item.added", "item": item}
        text += piece
        yield {"type": "response.output_text.delta", "item_id": item["id"], "delta": piece}
    item["content"] = [{"type": "output_text", "text": text}]
    for done in filter(None, (item if text else None, call)):
        yield {"type": "response.output_item.done", "item": done}
    sent, made = tokens(body), tokens([text, call])
    usage = {
        "input_tokens": sent,
        "input_tokens_details": {"cached_tokens": sent // 2},
        "output_tokens": made,
        "total_tokens": sent + made,
    }
    yield {"type": "response.completed", "response": {"id": response_id, "usage": usage}}
