"""An ACP agent process that plays the demo directives, built on the protocol's own SDK.

Like a careful real agent it asks before every edit and command, keeps its sessions on disk, and
reaches the client's tools over MCP. Each prompt that it gets is logged in ~/.cache/acp/prompts.
"""

import asyncio
import atexit
import gc
import json
import os
import re
import sys
import uuid
from pathlib import Path

import pydantic

sys.path.insert(0, str(Path(__file__).parents[2]))
# It lives for one turn, most of which goes to imports.
gc.disable()
atexit.register(gc.freeze)
pydantic.BaseModel.model_config["defer_build"] = True

import acp
from acp import schema

from agents import events
from agents.contract import Mode, ToolResult, ToolSpec, TurnRequest
from agents.drivers.demo.player import Player
from agents.events import FailureKind, TurnFailed, Verdict
from agents.tool_use import ToolKind

STORE = Path.home() / ".cache/acp"
ERRORS = {
    FailureKind.LOGIN: acp.RequestError.auth_required(),
    FailureKind.USAGE_LIMIT: acp.RequestError(-32603, "Quota exceeded"),
    FailureKind.CONTEXT_FULL: acp.RequestError(-32603, "The prompt is too long"),
    FailureKind.OTHER: acp.RequestError(-32603, "Something broke"),
}


def said(text):
    return schema.AgentMessageChunk(content=schema.TextContentBlock(text=text))


def prompts():
    log = STORE / "prompts"
    return list(map(json.loads, log.read_text().splitlines())) if log.exists() else []


class ScriptedAgent:
    level = "low"

    def on_connect(self, client):
        self.client, self.updates, self.model = client, asyncio.Queue(), "small"

    async def initialize(self, protocol_version, **_):
        capabilities = {"loadSession": True, "promptCapabilities": {"image": True}}
        capabilities["sessionCapabilities"] = {"list": {}, "fork": {}}
        return schema.InitializeResponse(
            protocol_version=int(os.environ.get("ACP_VERSION", protocol_version)),
            agent_capabilities=capabilities,
        )

    async def new_session(self, cwd, mcp_servers=(), **_):
        session_id = str(uuid.uuid4())
        STORE.mkdir(parents=True, exist_ok=True)
        (STORE / session_id).write_text("0")
        commands = [{"name": "tidy", "description": "Tidy up"}]
        update = schema.AvailableCommandsUpdate(available_commands=commands)
        await self.client.session_update(session_id=session_id, update=update)
        return schema.NewSessionResponse(
            session_id=session_id, **self.open(cwd, session_id, mcp_servers)
        )

    async def load_session(self, cwd, session_id, mcp_servers=(), **_):
        if not (STORE / session_id).exists():
            raise acp.RequestError.resource_not_found(session_id)
        await self.client.session_update(session_id=session_id, update=said("Replayed history"))
        return schema.LoadSessionResponse(**self.open(cwd, session_id, mcp_servers))

    async def list_sessions(self, cwd=None, **_):
        firsts = {each["session"]: each for each in reversed(prompts()) if each["cwd"] == cwd}
        found = [
            {"sessionId": key, "cwd": cwd, "title": each["text"]} for key, each in firsts.items()
        ]
        return schema.ListSessionsResponse(sessions=found)

    async def fork_session(self, session_id, **_):
        copy = str(uuid.uuid4())
        (STORE / copy).write_text((STORE / session_id).read_text())
        return schema.ForkSessionResponse(session_id=copy)

    def open(self, cwd, session_id, servers):
        self.directory, self.session_id, self.servers = Path(cwd), session_id, servers
        modes = [{"id": name, "name": name} for name in ("build", "plan")]
        models = [{"value": name, "name": name.title()} for name in ("small", "large")]
        picker = {"id": "m", "name": "Model", "category": "model", "type": "select"}
        return {
            "modes": {"currentModeId": "build", "availableModes": modes},
            "config_options": [{**picker, "currentValue": self.model, "options": models}],
        }

    async def set_session_mode(self, **_):
        pass

    async def set_config_option(self, config_id, value, **_):
        """Only the large model has reasoning levels."""
        setattr(self, "model" if config_id == "m" else "level", value)
        levels = [{"value": name, "name": name} for name in ("low", "high")]
        picker = {"id": "r", "name": "Level", "category": "thought_level", "type": "select"}
        options = [{**picker, "currentValue": self.level, "options": levels}]
        return schema.SetSessionConfigOptionResponse(
            config_options=options * (self.model == "large")
        )

    async def cancel(self, **_):
        self.playing.cancel()

    async def prompt(self, prompt, **_):
        text = "".join(getattr(block, "text", f"[{block.type}]\n") for block in prompt)
        where = {"session": self.session_id, "cwd": str(self.directory), "level": self.level}
        with (STORE / "prompts").open("a") as log:
            print(json.dumps({"model": self.model, "text": text, **where}), file=log)
        offered = tuple(ToolSpec(name, "", {}) for name in re.findall(r"^@tool (\w+)", text, re.M))
        request = TurnRequest(self.directory, text, mode=Mode.ASK, tools=offered)
        sender = asyncio.create_task(self.send_updates())
        self.playing = asyncio.create_task(Player(request, self).play())
        try:
            await self.playing
        except asyncio.CancelledError:
            return schema.PromptResponse(stop_reason="cancelled")
        except TurnFailed as failure:
            raise ERRORS[failure.kind] from None
        else:
            self.bill()
        finally:
            await self.updates.join()
            sender.cancel()
        usage = {"totalTokens": 110, "inputTokens": 100, "cachedReadTokens": 60, "outputTokens": 10}
        return {"stopReason": "end_turn", "usage": usage}

    def bill(self):
        prompts = int((STORE / self.session_id).read_text()) + 1
        (STORE / self.session_id).write_text(str(prompts))
        cost = {"amount": prompts / 4, "currency": "USD"}
        self.updates.put_nowait(schema.UsageUpdate(used=10, size=100, cost=cost))

    async def send_updates(self):
        while True:
            await self.client.session_update(
                session_id=self.session_id, update=await self.updates.get()
            )
            self.updates.task_done()

    # From here on, it is the demo player's host.

    def report(self, event):
        match event:
            case events.TextDelta(text=text) | events.PlanProposed(text=text):
                update = said(text)
            case events.TextFinished(text=text, thinking=True):
                update = schema.AgentThoughtChunk(content=schema.TextContentBlock(text=text))
            case events.TodosChanged(todos=todos):
                entries = [{"content": t.text, "status": t.state, "priority": "low"} for t in todos]
                update = schema.AgentPlanUpdate(entries=entries)
            case events.ToolStarted(call_id=call_id, use=use):
                self.call_id = call_id
                update = schema.ToolCallStart(
                    tool_call_id=call_id, title=use.title, **self.describe(use)
                )
            case events.ToolFinished(call_id=call_id) if call_id == getattr(self, "call_id", None):
                content = [{"type": "content", "content": {"type": "text", "text": event.output}}]
                status = "failed" if event.failed else "completed"
                update = schema.ToolCallProgress(
                    tool_call_id=call_id, status=status, content=content
                )
            case _:
                return
        self.updates.put_nowait(update)

    def describe(self, use):
        if use.kind is ToolKind.COMMAND:
            return {"kind": "execute", "raw_input": {"command": use.detail}}
        if use.kind is ToolKind.EDIT:
            content = "".join(line[1:] for line in use.diff.splitlines(keepends=True)[1:])
            diff = {"type": "diff", "path": str(self.directory / use.detail), "newText": content}
            return {"kind": "edit", "content": [diff]}
        return {"kind": "other"}

    async def request(self, permission):
        await self.updates.join()
        kinds = os.environ.get("ACP_OPTIONS", "allow_always allow_once reject_once").split()
        options = [schema.PermissionOption(option_id=kind, name=kind, kind=kind) for kind in kinds]
        call = schema.ToolCallUpdate(tool_call_id=self.call_id)
        answer = await self.client.request_permission(
            session_id=self.session_id, tool_call=call, options=options
        )
        return Verdict(getattr(answer.outcome, "option_id", None) == kinds[-2])

    async def ask(self, questions):
        asked = [
            {"question": each.text, "options": [o.label for o in each.options]}
            for each in questions
        ]
        return [(await self.call_tool("ask_user", {"questions": asked})).text]

    async def call_tool(self, name, arguments):
        from mcp import Client, StdioServerParameters, stdio_client

        await self.updates.join()
        [server] = self.servers
        env = {each.name: each.value for each in server.env}
        parameters = StdioServerParameters(command=server.command, args=server.args, env=env)
        async with Client(stdio_client(parameters)) as mcp:
            assert name in [tool.name for tool in (await mcp.list_tools()).tools]
            result = await mcp.call_tool(name, arguments)
        return ToolResult(result.content[0].text, result.is_error)

    async def next_interjection(self):
        await asyncio.Future()


if __name__ == "__main__":
    asyncio.run(acp.run_agent(ScriptedAgent(), use_unstable_protocol=True))
