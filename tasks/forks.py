"""Makes a task that goes on from elsewhere: a turn, a terminal's session or a pushed branch.

Delivery: the new task is whole when the action returns, and removed if it fails. After a crash in
between, it is an unstarted task that the person can delete. The source is only ever read.
"""

import logging
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from typing import Any

from django.db.models import Q, QuerySet
from django.utils import timezone

from agents import connections, inquiries, registry
from agents.events import Session
from agents.sessions import SavedSession
from orchestrator.core import db, repository
from orchestrator.core.errors import NotFound, Refusal
from orchestrator.core.lookup import find
from orchestrator.core.text import first_line, storable
from projects.models import Project
from tasks import actions, commands, idle, statuses, transcript, transcript_copies, trash
from tasks.models import TITLE_LENGTH, Message, Role, Status, Task, TaskFacts, Turn, TurnState
from tasks.turns import handoffs
from worktrees import branch_names, checkpoints, copying, remote, repair, snapshots, trust
from worktrees.models import Checkpoint

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Moment:
    """A task as it was at some time."""

    name: str
    files: Checkpoint
    messages: QuerySet[Message]
    agent: str
    generation: int
    session: Session | None


def fork(source: Task, turn_id: int | None = None, agent: str = "") -> Task:
    """Without `turn_id`, fork the task as it is now, or during a turn as it was before it."""
    moment, agent = _moment_of(source, turn_id), agent or source.agent
    if not moment.messages.filter(role=Role.USER).exists():
        raise Refusal("no_checkpoint", "Its agent had no message by then, so nothing is to fork.")
    kept = ("model", "reasoning") if agent == source.agent else ()
    task = actions.create_task(
        source.project,
        title=first_line(f"Fork of {source.title}", TITLE_LENGTH),
        agent=agent,
        base_branch=source.checkout.base_branch if source.checkout.has_own_base else "",
        **{
            name: getattr(source, name)
            for name in (
                "description",
                "permission_mode",
                "priority",
                "context_off",
                "budget_usd",
                *kept,
            )
        },
    )
    with _filling(task):
        task.checkout.update(has_others_settings=source.checkout.has_others_settings)
        copying.from_checkpoint(task.checkout, moment.files)
        session = _copy_of(moment.session, task) if agent == moment.agent else None
        files = checkpoints.take(task.checkout, "As it was forked")
        with db.write(durable=True):
            turn = _add_first_turn(task, files, session, moment.generation)
            transcript_copies.copy(moment.messages, task, turn=turn)
            last_said = task.messages.filter(role__in=(Role.USER, Role.DIVIDER)).last()
            if not session and last_said and last_said.role == Role.USER:
                handoffs.hand_over(task, "The fork starts from a summary.")
            _say_where(task, f"This task is a fork of “{source}”, {moment.name}.")
    return task


def _moment_of(task: Task, turn_id: int | None) -> _Moment:
    delivered = task.messages.filter(awaits_delivery=False)
    is_idle = not task.turns.live().exists()
    # With no position, a session is copied whole.
    whole = replace(Session(**task.session), position="") if task.session and is_idle else None
    if not turn_id and is_idle and task.checkout.is_on_disk and task.turns.exists():
        with idle.between_turns(task):
            files = checkpoints.take(task.checkout, "Before a fork")
        return _Moment("as it was then", files, delivered, task.agent, task.generation, whole)
    turn = find(task.turns.all(), turn_id) if turn_id else task.turns.exclude(after=None).last()
    if not (turn and turn.after):
        raise Refusal("no_checkpoint", "There is no finished turn, with saved files, to fork from.")
    session = Session(**turn.session) if turn.session and turn.session.get("position") else None
    if whole and turn == task.turns.last() and turn.session in (None, task.session):
        session = whole
    said = delivered.filter(Q(turn__lte=turn.pk) | Q(turn=None, created_at__lte=turn.ended_at))
    name = f"after turn {turn.number}"
    return _Moment(name, turn.after, said, turn.agent, turn.generation, session)


def _copy_of(session: Session | None, task: Task) -> Session | None:
    driver = registry.get(task.agent)
    if not (session and driver.capabilities.sessions):
        return None
    try:
        place = commands.workplace(task.project, task.agent, task)
        return inquiries.ask(driver.copy_session, place, session)
    except Refusal as refusal:  # the fork then starts from a summary, and says so
        logger.warning("%s did not copy a session: %s", driver.label, refusal.message)
        return None


def terminal_sessions(project: Project) -> tuple[list[tuple[str, SavedSession]], list[str]]:
    """Each session begun in the project's folder, with its agent; and why any are missing."""
    drivers = [each.driver for each in connections.agents() if each.driver.capabilities.sessions]
    found, failures = [], []
    with ThreadPoolExecutor() as pool:
        answers = [
            pool.submit(inquiries.ask, driver.list_sessions, commands.workplace(project, driver.id))
            for driver in drivers
        ]
    for driver, answer in zip(drivers, answers, strict=True):
        try:
            found += [(driver.id, _titled(each)) for each in answer.result()]
        except Refusal as refusal:
            failures.append(f"{driver.label}: {refusal.message}")
    now = timezone.now()
    return sorted(found, key=lambda each: each[1].updated_at or now, reverse=True), failures


def _titled(session: SavedSession) -> SavedSession:
    return replace(session, title=first_line(storable(session.title), 80) or "Untitled session")


def import_session(
    project: Project, session_id: str, *, copy_changes: bool = False, **values: Any
) -> Task:
    driver = registry.get(values.get("agent") or project.default_agent)
    listed = inquiries.ask(driver.list_sessions, commands.workplace(project, driver.id))
    if not (saved := next((each for each in listed if each.id == session_id), None)):
        raise NotFound("not_found", f"{driver.label} has no such session in {project.folder}.")
    task = actions.create_task(project, **{"title": _titled(saved).title, **values})
    with _filling(task):
        if copy_changes:
            copying.from_persons_checkout(task.checkout)
        repair.ensure(task.checkout)
        place = commands.workplace(project, driver.id, task)
        history = inquiries.ask(inquiries.copy_and_read, driver, place, session_id)
        files = checkpoints.take(task.checkout, "As it was imported")
        with db.write(durable=True):
            turn = _add_first_turn(task, files, history.session)
            transcript_copies.add_history(task, history.entries, turn)
            brought = "is copied" if copy_changes else "is not copied"
            origin = f"This task goes on from a session in {project.folder}, whose work {brought}."
            _say_where(task, origin)
    return task


def from_pushed_branch(
    project: Project, remote_name: str, branch: str, origin: str, **values: Any
) -> Task:
    """An idle task with that branch's commits, which pushes back to it. `origin` is its notice."""
    task = actions.create_task(project, **values)
    with _filling(task):
        checkout, there = task.checkout, repository.branch_ref(branch)
        head = remote.fetch_commit(
            project.folder, remote_name, there, snapshots.ref(checkout, "start")
        )
        remote.fetch(project, checkout.base_branch)
        trust.note_fetched(checkout, head)
        checkout.update(
            start_commit=head, pushed_head=head, push_remote=remote_name, push_branch=branch
        )
        repair.ensure(checkout)
        files = checkpoints.take(checkout, "As it was fetched")
        with db.write(durable=True):
            _add_first_turn(task, files, None)
            transcript.notice(task, origin, for_agent=True)
    return task


@contextmanager
def _filling(task: Task) -> Iterator[None]:
    try:
        with idle.between_turns(task):
            branch_names.assign(task.checkout, branch_names.stem_for(task.pk, task.title))
            yield
    except Exception:
        trash.delete_task(task)
        trash.purge_task(task)
        raise


def _add_first_turn(
    task: Task, files: Checkpoint, session: Session | None, generation: int = 1
) -> Turn:
    """One finished turn stands for all that came before, so that the task is like any other."""
    idle.require_idle(task)
    now, stored = timezone.now(), asdict(session) if session else None
    plans = {"start_at": None, "auto_start": False}
    task.update(session=stored, generation=generation, seen_at=now, active_at=now, **plans)
    statuses.set_status(task, Status.IN_PROGRESS)
    TaskFacts.objects.create(task=task, refreshes_asked=1)
    about = {"agent": task.agent, "generation": generation, "session": stored}
    return task.turns.create(state=TurnState.OK, ended_at=now, before=files, after=files, **about)


def _say_where(task: Task, origin: str) -> None:
    news = f"{origin} It works in {task.checkout.folder}, and not where earlier paths point."
    transcript.notice(task, news, for_agent=True)
