"""An agent's commands and saved sessions, as far as it says that it supports them."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby
from pathlib import Path
from typing import Any

from acp.connection import Connection

from agents.contract import Workplace
from agents.drivers.acp import process, tool_calls
from agents.drivers.acp.process import Json
from agents.events import FailureKind, Session, TurnFailed
from agents.sessions import Command, History, PastCall, PastMessage, SavedSession

_COMMANDS_SECONDS = 2  # an agent announces its commands, if it has any, soon after a session opens
_SPEAKERS = {"user_message_chunk": True, "agent_message_chunk": False}


@dataclass
class _Agent:
    connection: Connection
    supported: set[str]
    where: Json
    updates: asyncio.Queue[Json]


@asynccontextmanager
async def _started(place: Workplace) -> AsyncIterator[_Agent]:
    updates = asyncio.Queue[Json]()

    async def collect(method: str, params: Any, is_notification: bool) -> None:
        if method == "session/update":
            updates.put_nowait(params["update"])

    async with process.start(place.account, place.directory, {}, collect) as (connection, can):
        offered = can.get("sessionCapabilities") or {}
        supported = {name for name, each in offered.items() if each is not None}
        supported |= {"load"} if can.get("loadSession") else set()
        yield _Agent(
            connection, supported, {"cwd": str(place.directory), "mcpServers": []}, updates
        )


async def list_commands(place: Workplace) -> list[Command]:
    async with _started(place) as agent:
        opened = await agent.connection.send_request("session/new", agent.where)
        update: Json = {}
        with suppress(TimeoutError):
            async with asyncio.timeout(_COMMANDS_SECONDS):
                while update.get("sessionUpdate") != "available_commands_update":
                    update = await agent.updates.get()
        if "delete" in agent.supported:
            await agent.connection.send_request(
                "session/delete", {"sessionId": opened["sessionId"]}
            )
    listed = update.get("availableCommands", ())
    return [Command(each["name"], each.get("description", "")) for each in listed]


async def list_sessions(place: Workplace) -> list[SavedSession]:
    async with _started(place) as agent:
        if not agent.supported >= {"list", "fork", "load"}:  # all that an import takes
            return []
        found = await agent.connection.send_request("session/list", {"cwd": agent.where["cwd"]})
    return [
        SavedSession(
            each["sessionId"],
            each["title"],
            each.get("updatedAt") and datetime.fromisoformat(each["updatedAt"]),
        )
        for each in found["sessions"]
        if each.get("title")
    ]


async def copy(place: Workplace, session: Session) -> Session:
    """An agent copies a whole session, so `position` must be empty."""
    async with _started(place) as agent:
        if "fork" not in agent.supported or session.position:
            raise TurnFailed(FailureKind.OTHER, "This agent cannot copy that session.")
        params = {"sessionId": session.id, **agent.where}
        return Session((await agent.connection.send_request("session/fork", params))["sessionId"])


async def read(place: Workplace, session: Session) -> History:
    async with _started(place) as agent:
        params = {"sessionId": session.id, **agent.where}
        await agent.connection.send_request("session/load", params)
        await asyncio.sleep(0)  # let the handlers of the replayed history run first
        updates = [agent.updates.get_nowait() for _ in range(agent.updates.qsize())]
    return History(list(_entries(place.directory, updates)), session)


def _entries(directory: Path, updates: list[Json]) -> Iterator[PastMessage | PastCall]:
    def subject(update: Json) -> str:
        return str(update.get("toolCallId") or update["sessionUpdate"])

    for name, group in groupby(updates, subject):
        pieces = list(group)
        if name in _SPEAKERS:
            text = "".join(each["content"].get("text", "") for each in pieces)
            yield PastMessage(text, _SPEAKERS[name])
        elif pieces[0]["sessionUpdate"] == "tool_call":
            call = {key: value for each in pieces for key, value in each.items() if value}
            call["firstTitle"] = pieces[0].get("title") or ""
            use = tool_calls.describe(directory, call)
            yield PastCall(use, tool_calls.output(call), call.get("status") == "failed")
