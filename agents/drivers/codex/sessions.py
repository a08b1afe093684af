"""The threads that Codex has saved."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from agents.contract import Workplace
from agents.drivers.codex import threads, tool_calls
from agents.drivers.codex.server import Json, ready
from agents.events import Session
from agents.sessions import History, PastCall, PastMessage, SavedSession

MOST_LISTED = 100


def list_sessions(place: Workplace) -> list[SavedSession]:
    with ready(place.account) as server:
        found = server.call(
            "thread/list",
            cwd=str(place.directory),
            limit=MOST_LISTED,
            sortKey="updated_at",
            sourceKinds=["cli", "exec", "vscode"],
        )
    return [
        SavedSession(
            each["id"],
            each.get("name") or each["preview"],
            datetime.fromtimestamp(each["updatedAt"], UTC),
        )
        for each in found["data"]
    ]


def copy(place: Workplace, session: Session) -> Session:
    with ready(place.account) as server:
        thread = server.call(
            "thread/fork",
            threadId=session.id,
            lastTurnId=session.position or None,
            cwd=str(place.directory),
            sandbox="read-only",  # or Codex would record the repository as trusted
            config=threads.trust(place.directory, place.trusted),
        )["thread"]
    # Only a thread that we began has notes, and has our tools.
    notes = {name: session.notes[name] for name in session.notes.keys() & threads.LASTING_NOTES}
    position = thread["turns"][-1]["id"] if thread["turns"] else ""
    return Session(thread["id"], notes or {threads.LACKS_TOOLS: True}, position)


def read(place: Workplace, session: Session) -> History:
    with ready(place.account) as server:
        turns = server.call("thread/read", threadId=session.id, includeTurns=True)["thread"][
            "turns"
        ]
    ids = [each["id"] for each in turns]
    unread = turns[ids.index(session.position) + 1 :] if session.position in ids else turns
    entries = [entry for turn in unread for entry in _entries(place.directory, turn["items"])]
    return History(entries, replace(session, position=ids[-1] if ids else ""))


def _entries(directory: Path, items: list[Json]) -> Iterator[PastMessage | PastCall]:
    for item in items:
        if item["type"] == "userMessage":
            yield PastMessage("\n".join(part.get("text", "") for part in item["content"]), True)
        elif item["type"] in ("agentMessage", "plan"):
            yield PastMessage(item["text"], False)
        elif use := tool_calls.describe(directory, item):
            result = tool_calls.result(item)
            yield PastCall(use, result.output, result.failed)
