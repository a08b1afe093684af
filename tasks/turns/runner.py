"""Runs one turn, in a thread that does all of that turn's database work."""

import itertools
import logging
import queue
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from django.conf import settings
from django.db import OperationalError

from agents import accounts, registry, tools
from agents.contract import Mode, TurnRequest
from agents.events import FailureKind, Session, ToolFinished
from agents.run import AgentRun, Asked, Called, Ended, RunEvent
from orchestrator.core import db, disk
from orchestrator.core.errors import Refusal
from orchestrator.core.git import GitError
from orchestrator.core.jobs.base import Run
from orchestrator.core.processes import Owner
from tasks import attachments, budgets, commands, transcript
from tasks.models import Message, Task, Turn, TurnState
from tasks.turns import failures, prompts, settling, setup
from tasks.turns.failures import Failure
from tasks.turns.inputs import Inputs
from tasks.turns.recorder import Recorder
from worktrees import (
    checkouts,
    checkpoints,
    confinement,
    git_safeguards,
    moves,
    prepared_files,
    repair,
)
from worktrees.shared_state import watching

# How long a stopped agent has to save its session, before its processes are ended.
_STOP_GRACE_SECONDS = 0.9
_TICK_SECONDS = 0.04
_ROOM_WAIT_SECONDS = 0.5

logger = logging.getLogger(__name__)


class TurnRunner:
    def __init__(self, turn: Turn, worker_name: str, run: Run) -> None:
        self._turn, self._run = turn, run
        self._owner = Owner(settings.HOME, f"{worker_name}/turn-{turn.pk}", run.stopping)
        self._inbox: queue.SimpleQueue[RunEvent] = queue.SimpleQueue()
        self._has_worktree = False
        self._recorder: Recorder | None = None

    @property
    def _cut_short(self) -> bool:
        return self._run.stopping.is_set()

    def run(self) -> None:
        with self._worktree():
            failure = None if self._cut_short else self._attempt()
            # Only once its processes are gone may the next turn have the worktree.
            self._owner.end_processes()
            try:
                self._save_files()
            except Exception as error:
                if not disk.is_full_error(error):
                    raise
                failure = failure or failures.disk_full(str(error))
        self._settle(failure)

    def _settle(self, failure: Failure | None) -> None:
        """End the turn, retrying while the disk is full. Giving up would look like a crash."""
        for attempt in itertools.count():
            try:
                if self._recorder and failure and failure.kind == failures.DISK_FULL:
                    self._recorder.end_block()  # store the text that the full disk rejected
                if self._cut_short:  # `settle` makes that "stopped" if the person asked for it
                    settling.settle(self._turn, TurnState.INTERRUPTED)
                else:
                    outcome = TurnState.FAILED if failure else TurnState.OK
                    settling.settle(self._turn, outcome, failure)
                return
            except OperationalError as error:
                if not disk.is_full_error(error):
                    raise
                time.sleep(_ROOM_WAIT_SECONDS if attempt else 0)
                disk.release_some_reserve()

    @contextmanager
    def _worktree(self) -> Iterator[None]:
        """Hold the checkout's lock, waiting for any merge or sync unless the turn is stopped."""
        with ExitStack() as stack:
            while not self._has_worktree:
                with suppress(Refusal):
                    stack.enter_context(self._turn.task.checkout.lock(wait=_TICK_SECONDS))
                    self._has_worktree = True
                    stack.enter_context(
                        watching.watch(self._turn.task.checkout, f"turn {self._turn.number}")
                    )
                if self._cut_short:
                    break
            yield

    def _save_files(self) -> None:
        turn, task = self._turn, self._turn.task
        if not self._has_worktree or not task.checkout.has_files:
            return
        try:
            head = checkouts.verify(task.checkout)
            # Record the output of a setup that failed, was stopped or crashed.
            prepared_files.finish(task.checkout)
            if not turn.agent:
                return
            repair.return_to_branch(task.checkout, head, only_if_nothing_is_lost=True)
            moves.catch_submodules_up(task.checkout)
        except Refusal:
            return
        self._checkpoint("after", f"After turn {turn.number}")

    def _checkpoint(self, field: str, reason: str) -> None:
        turn = self._turn
        try:
            setattr(turn, field, checkpoints.take(turn.task.checkout, reason))
        except (Refusal, OSError) as error:
            transcript.notice(turn.task, f"No checkpoint could be saved. {error}", turn=turn)
        else:
            with db.write():
                turn.save(update_fields=[field])

    def _attempt(self) -> Failure | None:
        disk.fill_reserve()
        try:
            failed = self._converse().failure
        except Refusal as refusal:
            if isinstance(refusal, GitError) and disk.is_full_message(refusal.message):
                return failures.disk_full(refusal.message)
            return Failure(refusal.code, refusal.message)
        except Exception as error:
            if disk.is_full_error(error):
                return failures.disk_full(str(error))
            if settings.ON_POSTGRESQL and isinstance(error, OperationalError):
                self._run.stopping.set()  # the database restarted, which counts as an interruption
                return None
            logger.exception("Turn %s hit a fault", self._turn.pk)
            return Failure(FailureKind.OTHER, f"Orchestrator hit a fault: {error}")
        if failed and failed.kind == FailureKind.OTHER and disk.is_full_message(failed.message):
            return failures.disk_full(failed.message)
        return Failure(failed.kind, failed.message, failed.resets_at) if failed else None

    def _converse(self) -> Ended:
        task = self._turn.task
        task.refresh_from_db()
        if self._pause_if_over_budget():
            return Ended()
        driver = registry.get(task.agent)
        with self._owner.owning_git_commands():
            environment = setup.prepare_worktree(self._turn, self._owner)
            self._checkpoint("before", f"Before turn {self._turn.number}")
            in_prompt = list(task.messages.undelivered().for_display())
            request = self._request(task, in_prompt, environment)
        with db.write():
            turn = self._turn
            turn.agent, turn.generation, turn.prompt = task.agent, task.generation, request.text
            turn.save(update_fields=["agent", "generation", "prompt"])
            Task.objects.filter(pk=task.pk).update(instructions=request.instructions)
        if self._cut_short:
            return Ended()
        agent = AgentRun(driver, request, self._inbox.put, caller=self._turn.pk)
        recorder = self._recorder = Recorder(self._turn, in_prompt)
        agent.start()
        try:
            return self._follow(agent, recorder, Inputs(self._turn, agent, in_prompt, recorder))
        except Exception:
            self._owner.note_offspring()
            raise
        finally:
            agent.stop()
            recorder.end_block()

    def _pause_if_over_budget(self) -> bool:
        if not self._cut_short and budgets.pause_if_reached(self._turn):
            self._run.stopping.set()
        return self._cut_short

    def _request(
        self, task: Task, in_prompt: list[Message], environment: dict[str, str]
    ) -> TurnRequest:
        mode, uploads = Mode(task.permission_mode), attachments.readable_folder(task)
        policy = confinement.policy_for(task.checkout, is_read_only=mode is Mode.PLAN)
        if policy:  # which gives each of the agent's commands the settings for its hooks
            environment = git_safeguards.for_an_agents_cli(task.checkout.folder)
        prompt, typed = prompts.for_turn(self._turn, in_prompt)
        if not task.session:  # until now it could be looked up only in the person's checkout
            commands.require_runnable(task.project, task.agent, typed, task)
        return TurnRequest(
            directory=task.checkout.folder,
            prompt=prompt,
            typed=typed,
            images=attachments.images(
                [each for sent in in_prompt for each in sent.attachments.all()]
            ),
            mode=mode,
            model=task.model,
            reasoning=task.reasoning,
            session=Session(**task.session) if task.session else None,
            instructions=prompts.instructions(task),
            tools=tools.specs(self._turn.pk),
            trusted=task.checkout.is_trusted,
            has_budget=bool(budgets.all_of(task)),
            also_readable=(uploads,),
            sandbox=policy and policy.revealing([uploads]),
            account=accounts.account(registry.get(task.agent)),
            environment=environment | self._owner.environment,
        )

    def _follow(self, agent: AgentRun, recorder: Recorder, inputs: Inputs) -> Ended:
        give_up_at = None
        while True:
            if self._cut_short:
                if give_up_at is None:
                    self._owner.note_offspring()
                    agent.stop()
                    give_up_at = time.monotonic() + _STOP_GRACE_SECONDS
                if time.monotonic() > give_up_at:
                    self._inbox.put(Ended())  # queued after the events already reported
            elif self._run.has_input.is_set():
                self._run.has_input.clear()
                inputs.deliver()
            with suppress(queue.Empty):
                match event := self._inbox.get(timeout=_TICK_SECONDS):
                    case Ended():
                        return event
                    case Asked():
                        recorder.end_block()
                        inputs.ask(event)
                    case Called():
                        recorder.end_block()
                        with self._owner.owning_git_commands():
                            event.perform()
                    case ToolFinished():  # a pause here cuts no command short
                        recorder.record(event)
                        self._pause_if_over_budget()
                    case _:
                        recorder.record(event)
            recorder.tick(is_parked=inputs.is_waiting)
