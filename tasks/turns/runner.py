"""Runs one turn, in a thread that does all of that turn's database work."""

import logging
import queue
import threading
import time
from contextlib import suppress

from django.conf import settings
from django.db import connection

from agents import registry
from agents.contract import Mode, TurnRequest
from agents.events import FailureKind, Session, TurnFailed, Verdict
from agents.run import AgentRun, Asked, Ended, RunEvent
from orchestrator.core import db
from orchestrator.core.errors import Refusal
from orchestrator.core.processes import Owner
from tasks.models import CardKind, Turn, TurnState
from tasks.turns import cards, lifecycle, prompts
from tasks.turns.recorder import Recorder
from tasks.worktrees import checkout

# How long a stopped agent has to save its session, before its processes are ended.
_STOP_GRACE_SECONDS = 0.9
_TICK_SECONDS = 0.04

logger = logging.getLogger(__name__)


def owner_of(turn: Turn) -> Owner:
    return Owner(settings.HOME, f"worker/turn-{turn.pk}")


class TurnRunner(threading.Thread):
    def __init__(self, turn: Turn) -> None:
        super().__init__(name=f"turn-{turn.pk}", daemon=True)
        self._turn, self._owner = turn, owner_of(turn)
        self._inbox: queue.SimpleQueue[RunEvent] = queue.SimpleQueue()
        self._has_input = threading.Event()
        self._cut_short: TurnState | None = None
        self._ask_of_card: dict[int, int] = {}

    def cut_short(self, outcome: TurnState) -> None:
        self._cut_short = self._cut_short or outcome
        self._owner.cancelled.set()

    def notify_of_input(self) -> None:
        self._has_input.set()

    def run(self) -> None:
        try:
            failure, message = self._attempt()
            # Only once its processes are gone may the next turn have the worktree.
            self._owner.end_processes()
            if self._cut_short:
                lifecycle.settle(self._turn, self._cut_short)
            else:
                outcome = TurnState.FAILED if failure else TurnState.OK
                lifecycle.settle(self._turn, outcome, failure=failure, message=message)
        finally:
            connection.close()

    def _attempt(self) -> tuple[str, str]:
        """The kind of failure and its message, both empty if there was none."""
        try:
            self._converse()
        except TurnFailed as failure:
            return failure.kind, failure.message
        except Refusal as refusal:
            return refusal.code, refusal.message
        except Exception as error:
            logger.exception("Turn %s hit a fault", self._turn.pk)
            return FailureKind.OTHER, f"Orchestrator hit a fault: {error}"
        return "", ""

    def _converse(self) -> None:
        task = self._turn.task
        task.refresh_from_db()
        driver = registry.get(task.agent)
        with self._owner.at_work():
            checkout.ensure(task)
            writable = checkout.git_paths_for_commits(task)
        carried = list(task.messages.undelivered().for_display())
        request = TurnRequest(
            directory=task.folder,
            prompt=prompts.for_turn(self._turn, carried),
            mode=Mode(task.permission_mode),
            session=Session(**task.session) if task.session else None,
            instructions=prompts.instructions(task),
            trusted=task.project.trusted,
            also_writable=writable,
            environment=self._owner.environment,
        )
        agent, recorder = AgentRun(driver, request, self._inbox.put), Recorder(self._turn, carried)
        agent.start()
        try:
            ended = self._follow(agent, recorder)
        finally:
            agent.stop()
            recorder.end_block()
        if ended.failure:
            raise ended.failure

    def _follow(self, agent: AgentRun, recorder: Recorder) -> Ended:
        give_up_at = None
        while True:
            if self._cut_short:
                agent.stop()
                give_up_at = give_up_at or time.monotonic() + _STOP_GRACE_SECONDS
                if time.monotonic() > give_up_at:
                    self._inbox.put(Ended())  # behind what the agent has reported so far
            elif self._has_input.is_set():
                self._has_input.clear()
                self._deliver_answers(agent)
            with suppress(queue.Empty):
                match event := self._inbox.get(timeout=_TICK_SECONDS):
                    case Ended():
                        return event
                    case Asked():
                        recorder.end_block()
                        self._ask_of_card[cards.open_card(self._turn, event.about).pk] = (
                            event.ask_id
                        )
                    case _:
                        recorder.record(event)
            recorder.tick()

    def _deliver_answers(self, agent: AgentRun) -> None:
        answered = self._turn.task.messages.undelivered().filter(pk__in=self._ask_of_card)
        for message in answered.for_display():
            card = message.card
            is_question = card.kind == CardKind.QUESTION
            answer = card.replies if is_question else Verdict(bool(card.allowed), card.note)
            if agent.answer(self._ask_of_card.pop(card.pk), answer):
                with db.write():
                    self._turn.task.messages.filter(pk=card.pk).update(awaits_delivery=False)
