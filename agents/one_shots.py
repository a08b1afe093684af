"""One-shots: short read-only jobs that Orchestrator itself gives an agent, such as a summary."""

import queue
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from django.conf import settings

from agents import accounts, connections, meters, registry, spending
from agents.contract import Driver, TurnRequest
from agents.events import (
    RETRYING,
    Notice,
    Permission,
    PlanUsed,
    Spent,
    TextDelta,
    TextFinished,
    ToolStarted,
    Verdict,
)
from agents.models import OneShot, Preferences
from agents.run import AgentRun, Asked, Ended, RunEvent
from orchestrator.core import db
from orchestrator.core.errors import Refusal
from orchestrator.core.processes import Owner

_RETRY_SECONDS = 12


@dataclass(frozen=True)
class Prompt:
    purpose: str
    prompt: str
    directory: Path | None = None  # what the agent may read; by default an empty folder
    most_tool_calls: int = 3
    seconds: float = 180
    task_number: int | None = None  # whose budget it counts against


def driver_for(own_agent: str = "") -> Driver:
    """The task's own agent, if it can run one-shots. Otherwise the utility agent."""
    for driver in registry.available():
        if driver.id == own_agent and driver.capabilities.one_shots:
            return driver
    return _utility_driver()


def _utility_driver() -> Driver:
    usable = connections.for_one_shots()
    chosen = Preferences.current()
    for wanted in (chosen.utility_agent, chosen.default_agent):
        if driver := next((each for each in usable if each.id == wanted), None):
            return driver
    if not usable:
        raise Refusal("no_agent", "No agent is connected. Connect one in Settings → Agents.")
    return usable[0]


def run(driver: Driver, ask: Prompt) -> str:
    """Run a one-shot and return the agent's final message, or raise a refusal that says why not."""
    with db.write():
        record = OneShot.objects.create(
            purpose=ask.purpose, agent=driver.id, task_number=ask.task_number
        )
    owner = Owner.under_this_process(settings.HOME, f"one-shot-{record.pk}")
    inbox: queue.SimpleQueue[RunEvent] = queue.SimpleQueue()
    with tempfile.TemporaryDirectory(prefix="orchestrator-") as empty:
        directory = ask.directory or Path(empty)
        request = TurnRequest(
            directory,
            ask.prompt,
            one_shot=True,
            sandbox=registry.base_policy(Path(empty)).revealing([directory]),
            account=accounts.account(driver),
            environment=owner.environment,
        )
        agent = AgentRun(driver, request, inbox.put)
        agent.start()
        try:
            return _follow(agent, inbox, ask, record)
        except Refusal as refusal:
            with db.write():
                OneShot.objects.filter(pk=record.pk).update(error=refusal.message)
            raise
        finally:
            owner.note_offspring()
            agent.stop()
            owner.end_processes()


def _follow(
    agent: AgentRun, inbox: queue.SimpleQueue[RunEvent], ask: Prompt, record: OneShot
) -> str:
    started = time.monotonic()
    deadline, text, calls = started + ask.seconds, "", set()
    with suppress(queue.Empty):
        while (seconds_left := deadline - time.monotonic()) > 0:
            match event := inbox.get(timeout=seconds_left):
                case TextFinished(thinking=False):
                    text = event.text
                case Notice() if event == RETRYING:  # a task may be waiting for this job
                    deadline = min(deadline, time.monotonic() + _RETRY_SECONDS)
                case TextDelta():
                    deadline = started + ask.seconds
                case ToolStarted():
                    calls.add(event.call_id)
                    if len(calls) > ask.most_tool_calls:
                        message = f"The agent was cut off after {ask.most_tool_calls} tool calls."
                        raise Refusal("job_cut_off", message)
                case Asked(about=Permission()):
                    agent.answer(event.ask_id, Verdict(False))
                case Asked(about=tuple(questions)):
                    agent.answer(
                        event.ask_id, ["Nobody is here to ask. Decide yourself."] * len(questions)
                    )
                case PlanUsed():
                    meters.record(record.agent, event.windows)
                case Spent():
                    with db.write():
                        spending.add(OneShot.objects.filter(pk=record.pk), event)
                case Ended(failure=None) if text.strip():
                    return text
                case Ended(failure=failure):
                    raise Refusal(
                        "job_failed", failure.message if failure else "The agent said nothing."
                    )
    raise Refusal("job_cut_off", f"The agent was cut off after {deadline - started:.3g} seconds.")
