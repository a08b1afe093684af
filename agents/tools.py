"""The tools that Orchestrator offers to agents.

A tool is defined once, by the app that owns it, which adds it to `REGISTRY` as it loads. Each
driver mounts the same definitions in its own way, and every call comes back through `call`.
"""

import json
import logging
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from agents.contract import Host, ToolResult, ToolSpec
from agents.events import Option, Question
from orchestrator.core.errors import BadInput, Refusal

SERVER_NAME = "orchestrator"
RUN_OUTSIDE_SANDBOX = "run_outside_sandbox"

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Call:
    caller: int  # the id of the turn; it comes from us, never from the agent
    arguments: Mapping[str, Any]
    host: Host
    in_callers_thread: Callable[[Callable[[], Any]], Awaitable[Any]]


@dataclass(frozen=True)
class Tool:
    spec: ToolSpec
    handle: Callable[[Call], Awaitable[str]]
    writes_own_entry: bool = False  # it writes its own transcript entry, so its call is not shown
    is_for: Callable[[int], bool] | None = None  # whether a turn id is offered it; None: all are


def blocking(handle: Callable[[Call], str]) -> Callable[[Call], Awaitable[str]]:
    """Wrap a handler that uses the database or git, to run in the turn's thread in event order."""
    return lambda call: call.in_callers_thread(lambda: handle(call))


def spec(
    name: str, description: str, required: Sequence[str] = (), /, **properties: Any
) -> ToolSpec:
    schema = {"type": "object", "properties": properties, "required": list(required)}
    return ToolSpec(name, description, schema)


async def _ask_user(call: Call) -> str:
    questions = [
        Question(
            asked["question"],
            tuple(Option(label) for label in asked.get("options", ())),
            multiple=asked.get("multiple", False),
        )
        for asked in call.arguments["questions"]
    ]
    replies = zip(questions, await call.host.ask(questions), strict=True)
    return "\n\n".join(
        f"{question.text}\nThe person answered: {reply}" for question, reply in replies
    )


_QUESTION = {
    "type": "object",
    "properties": {
        "question": {"type": "string", "minLength": 1, "maxLength": 4000},
        "options": {"type": "array", "items": {"type": "string", "minLength": 1}, "maxItems": 12},
        "multiple": {"type": "boolean", "description": "Whether several options may be chosen."},
    },
    "required": ["question"],
}
ASK_USER = spec(
    "ask_user",
    "Ask the person one or more questions and wait for the answers, however long that takes. "
    "They can always answer in their own words. If you have a question tool of your own, "
    "prefer it.",
    ["questions"],
    questions={"type": "array", "items": _QUESTION, "minItems": 1, "maxItems": 8},
)

REGISTRY: list[Tool] = [Tool(ASK_USER, _ask_user)]


def specs(caller: int) -> tuple[ToolSpec, ...]:
    return tuple(tool.spec for tool in REGISTRY if not tool.is_for or tool.is_for(caller))


def writes_own_entry(title: str) -> bool:
    return any(tool.writes_own_entry and title.endswith(tool.spec.name) for tool in REGISTRY)


async def call(offered: Sequence[ToolSpec], name: str, request: Call) -> ToolResult:
    """Run a tool. Any error is returned to the agent as a failed result, so its turn goes on."""
    tool = next(
        (each for each in REGISTRY if each.spec.name == name and each.spec in offered), None
    )
    if tool is None:
        return ToolResult(f"There is no tool called {name}.", failed=True)
    try:
        check_arguments(tool.spec, request.arguments)
        return ToolResult(await tool.handle(request))
    except Refusal as refusal:
        return refused(refusal)
    except Exception as error:
        logger.exception("The tool %s hit a fault", name)
        return ToolResult(f"Orchestrator hit a fault in {name}: {error}", failed=True)


def check_arguments(tool: ToolSpec, arguments: object) -> None:
    import jsonschema  # slow to import, and the web process seldom needs it

    try:
        jsonschema.validate(arguments, tool.schema)
    except jsonschema.ValidationError as error:
        raise BadInput("invalid", f"Bad arguments at {error.json_path}: {error.message}") from None


def refused(refusal: Refusal) -> ToolResult:
    more = f"\n{json.dumps(refusal.more)}" if refusal.more else ""
    return ToolResult(f"{refusal.code}: {refusal.message}{more}", failed=True)
