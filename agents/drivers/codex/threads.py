"""Opens or resumes the thread for a turn, with the sandbox and instructions that it needs."""

import hashlib
from pathlib import Path

from openai_codex.errors import InvalidRequestError

from agents import guidance, tools
from agents.bridge.endpoint import Bridge
from agents.contract import Mode, TurnRequest
from agents.drivers.codex import confinement
from agents.drivers.codex.server import AppServer, Json
from agents.events import FailureKind, Session, TurnFailed

LACKS_TOOLS = "lacks_tools"  # a thread gets dynamic tools only as it starts
LASTING_NOTES = {"defaults", LACKS_TOOLS}  # those that hold for a copy too
_ANSWER_SECONDS = 7 * 24 * 3600
_GUIDANCE_FILES = ("AGENTS.override.md", "AGENTS.md", "CLAUDE.md")
_WHEN_TO_ASK = {Mode.AUTO: "on-request", Mode.ASK: "untrusted", Mode.PLAN: "never"}


def open_thread(
    server: AppServer, request: TurnRequest, bridge: Bridge | None
) -> tuple[Session, Json]:
    """The session to store once the turn has started, and the settings for that turn."""
    instructions = request.instructions
    if not request.trusted:
        instructions = guidance.with_guidance(instructions, request.directory, _GUIDANCE_FILES)
    digest = hashlib.sha256(instructions.encode()).hexdigest()
    sandbox_options, sandbox_settings = confinement.thread_options(request)
    options = {
        "cwd": str(request.directory),
        **sandbox_options,
        "approvalPolicy": _WHEN_TO_ASK[Mode.PLAN if request.one_shot else request.mode],
        "approvalsReviewer": "user",
        "developerInstructions": instructions,
        "config": _config(request) | sandbox_settings | (_mounted(bridge) if bridge else {}),
    }
    if request.session is None:
        offered = [
            {
                "type": "function",
                "name": spec.name,
                "description": spec.description,
                "inputSchema": spec.schema,
            }
            for spec in request.tools
        ]
        opened = server.call(
            "thread/start", dynamicTools=offered, ephemeral=request.one_shot, **options
        )
    else:
        opened = _resume(server, request.session.id, options)
        if request.session.notes.get("instructions") != digest:
            _replace_instructions(server, request.session.id, instructions)
    notes = {**(request.session.notes if request.session else {}), "instructions": digest}
    # A resumed thread reports the last turn's choices, so its defaults are those it began with.
    defaults = notes.setdefault("defaults", [opened["model"], opened.get("reasoningEffort")])
    settings = {
        "model": request.model or defaults[0],
        "reasoning_effort": request.reasoning or defaults[1],
    }
    position = request.session.position if request.session else ""
    return Session(opened["thread"]["id"], notes, position), settings


def _resume(server: AppServer, thread_id: str, options: Json) -> Json:
    try:
        return server.call("thread/resume", threadId=thread_id, excludeTurns=True, **options)
    except InvalidRequestError as error:
        if "no rollout found" in error.message:
            raise TurnFailed(FailureKind.SESSION_LOST, error.message) from error
        raise


def _replace_instructions(server: AppServer, thread_id: str, instructions: str) -> None:
    """A resumed thread ignores new developer instructions until it is next compacted."""
    text = f"These instructions replace the earlier ones.\n\n{instructions}"
    add_message(server, thread_id, "developer", text)


def add_message(server: AppServer, thread_id: str, role: str, text: str) -> None:
    """Add to the conversation without starting a turn."""
    item = {"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]}
    server.call("thread/inject_items", threadId=thread_id, items=[item])


def trust(directory: Path, trusted: bool) -> Json:
    """Without this, Codex would trust the repository and record that in the person's settings."""
    return {"projects": {str(directory): {"trust_level": "trusted" if trusted else "untrusted"}}}


def _config(request: TurnRequest) -> Json:
    return {
        **trust(request.directory, request.trusted),
        "project_doc_fallback_filenames": ["CLAUDE.md"],
        "features.default_mode_request_user_input": not request.one_shot,
        "suppress_unstable_features_warning": True,  # it would be about the line above
        "tools.update_plan.enabled": True,
    }


def _mounted(bridge: Bridge) -> Json:
    server = {
        "command": bridge.command[0],
        "args": list(bridge.command[1:]),
        "env": dict(bridge.environment),
        "required": True,  # or the turn could start without its tools
        "default_tools_approval_mode": "approve",
        "startup_timeout_sec": 60,
        "tool_timeout_sec": _ANSWER_SECONDS,
    }
    return {f"mcp_servers.{tools.SERVER_NAME}": server}
