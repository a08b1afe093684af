"""The sessions that the CLI has saved, which it files by folder."""

import re
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import claude_agent_sdk as sdk

from agents.contract import Workplace
from agents.drivers.claude import cli, tool_calls
from agents.events import Session
from agents.sessions import History, PastCall, PastMessage, SavedSession

MOST_LISTED = 100
_COMMAND = re.compile(r"<command-name>(.*?)</command-name>(?:.*<command-args>(.*?)<)?", re.DOTALL)
# The CLI stores these as if the person had said them.
_NOT_TYPED = ("<local-command-", "<system-reminder>", "<task-notification>", "[Request interrupted")
_SUMMARY = "This session is being continued from a previous conversation"


def list_sessions(place: Workplace) -> list[SavedSession]:
    found = sdk.list_sessions(str(place.directory), limit=MOST_LISTED, include_worktrees=False)
    return [
        SavedSession(
            each.session_id,
            each.custom_title or each.first_prompt or each.summary,
            datetime.fromtimestamp(each.last_modified / 1000, UTC),
        )
        for each in found
    ]


def copy(place: Workplace, session: Session) -> Session:
    copy_id = sdk.fork_session(session.id, up_to_message_id=session.position or None).session_id
    # The SDK puts the copy beside the original, where the person's own list would show it.
    projects = cli.config_folder() / "projects"
    (folder := projects / sdk.project_key_for_directory(place.directory)).mkdir(exist_ok=True)
    file = next(projects.glob(f"*/{copy_id}.jsonl"))
    file.rename(folder / file.name)
    messages = sdk.get_session_messages(copy_id)
    return Session(copy_id, position=messages[-1].uuid if messages else "")


def read(place: Workplace, session: Session) -> History:
    messages = sdk.get_session_messages(session.id)
    ids = [each.uuid for each in messages]
    # After a compaction the position is no longer among them, and all are later than it.
    unread = messages[ids.index(session.position) + 1 :] if session.position in ids else messages
    blocks = [(each.type, block) for each in unread for block in _blocks(each.message["content"])]
    results = {block.get("tool_use_id"): block for _, block in blocks}
    entries: list[PastMessage | PastCall] = []
    for speaker, block in blocks:
        if block["type"] == "tool_use":
            result = results.get(block["id"], {})
            use = tool_calls.describe(place.directory, block["name"], block["input"])
            output = tool_calls.output_text(result.get("content"))
            entries.append(PastCall(use, output, bool(result.get("is_error"))))
        elif block["type"] == "text" and not block["text"].startswith(_NOT_TYPED):
            is_the_persons = speaker == "user" and not block["text"].startswith(_SUMMARY)
            entries.append(PastMessage(_as_typed(block["text"]), is_the_persons))
    return History(entries, replace(session, position=ids[-1] if ids else session.position))


def _blocks(content: str | list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _as_typed(text: str) -> str:
    command = _COMMAND.search(text) if text.startswith("<command-") else None
    return f"{command[1]} {command[2] or ''}".strip() if command else text
