"""Takes the first entry of each queue to its end.

Delivery: an entry stays queued until the transaction that records its landing or its failure. Each
look at it starts from the base as it then is, so a crash or a moved base only costs another look.
"""

import logging
from datetime import timedelta

from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from chains import landing as chain_landing
from landing_queue import actions, cargo
from landing_queue.cargo import Cargo
from landing_queue.models import Entry, EntryState
from orchestrator.core import db, jobs, repository
from orchestrator.core.errors import Refusal
from orchestrator.core.shortcuts import only_if_any
from reviews import carrying
from tasks import transcript
from tasks.landing import base_branch, merge, settling
from tasks.models import Role, Status, Task, Turn
from tasks.turns import lifecycle
from tasks.worktrees import bases, changes
from verification import actions as verification
from verification.models import RunState

_PASSING_TROUBLES = ("busy", "turn_running", "base_moved", "in_trash")

_PAUSE = timedelta(seconds=3)

logger = logging.getLogger(__name__)


def _due() -> list[Entry]:
    """One whose agent is working keeps its place, and holds nothing up."""
    working = Q(task=OuterRef("task")) | Q(task__step__chain=OuterRef("chain"))
    idle = Entry.objects.queued().filter(~Exists(Turn.objects.live().filter(working)))
    firsts: dict[tuple[int, str], Entry] = {}
    for entry in idle:
        firsts.setdefault((entry.task.project_id, entry.base_branch), entry)
    return [entry for entry in firsts.values() if entry.is_abandoned or not _is_waiting(entry)]


def _is_waiting(entry: Entry) -> bool:
    is_paused = bool(entry.error) and timezone.now() < entry.changed_at + _PAUSE
    return is_paused or entry.is_being_checked


@only_if_any(Entry.objects.queued())
def advance_due() -> None:
    for entry in _due():
        jobs.in_own_thread(_advance_project, entry.task.project_id)


def _advance_project(project_id: int) -> None:
    tried = set[int]()
    while entry := next(
        (each for each in _due() if each.task.project_id == project_id and each.pk not in tried),
        None,
    ):
        tried.add(entry.pk)
        try:
            _advance(entry)
        except Refusal as refusal:
            if refusal.code in ("base_busy", "cleanup_pending") and refusal.retryable:
                actions.update(entry, error=refusal.message.partition(". ")[0] + ".")
            elif refusal.code not in _PASSING_TROUBLES:
                _fail(entry, refusal)
        except Exception:
            logger.exception("Landing entry %s hit a fault", entry.pk)
            _fail(entry, Refusal("fault", "Orchestrator hit a fault. See logs/worker.log."))


def _advance(entry: Entry) -> None:
    task = entry.task
    if entry.is_abandoned:
        return actions.remove(entry)
    settling.require_clean(task.project)
    base_branch.require_unlocked(task.project.folder, entry.base_branch)
    merge.idle_owner_of_base(task)
    if entry.error:
        actions.update(entry, error="")
    with cargo.locked(task, entry.chain), settling.project_lock(task.project):
        settling.settle_left_pending(task)
        entry.refresh_from_db(fields=["state", "tree", "head", "message", "confirmed_by"])
        if entry.state != EntryState.QUEUED:
            return None
        if task.base_branch != entry.base_branch:
            raise Refusal("base_changed", f"Its base is now {task.base_branch}. Land it again.")
        load, base = cargo.load(task, entry.chain, entry.tree), bases.of(task)
        if changes.adds_to_history(task, entry.head, load.head):
            raise Refusal("tree_changed", "The task has made more commits. Read its diff again.")
        cargo.require_no_more(entry, base)
        merged = merge.rehearse(task, base, load.head)
        result = repository.tree_of(base.folder, merged) or ""
        if task.project.check_command and not _has_passed(entry, merged, result):
            return None
        try:
            _carry(entry, load)
            _land(entry, result)
        except Refusal:
            if bases.of(task).local == base.local:
                raise
    return None


def _has_passed(entry: Entry, merged: str, result: str) -> bool:
    run, command = entry.run, entry.task.project.check_command
    if run is None or (run.tree, run.command) != (result, command):
        run = verification.request(entry.task, merged)
        actions.update(entry, run=run)
    if run.is_live or run.has_passed:
        return run.has_passed
    if run.state == RunState.FAILED:
        raise Refusal("check_failed", f"Merged with {entry.base_branch}, it fails. {run.ending}")
    raise Refusal("not_checked", run.ending)


def _carry(entry: Entry, load: Cargo) -> None:
    for case in load.to_carry:
        if entry.task.project.check_command:
            carrying.carry(case, "the check passes on the merged result")
        elif entry.confirmed_by:
            carrying.carry(case, "the person has confirmed it", entry.confirmed_by)
        elif case.request.required:
            message = f"It is the change that you accepted: {case.why}. No check can vouch for it."
            raise Refusal("confirm_carry", message)


def _land(entry: Entry, result: str) -> None:
    about = {"tree": entry.tree, "message": entry.message, "result": result}
    if entry.chain:
        chain_landing.merge_chain(entry.chain, through_task=entry.task_id, **about)
    else:
        merge.merge_task(entry.task, tree=entry.tree, message=entry.message, result=result)


def _fail(entry: Entry, refusal: Refusal) -> None:
    with db.write(durable=True):
        if Entry.objects.queued().filter(pk=entry.pk).exists():
            entry.task.refresh_from_db(fields=["content_epoch"])
            about = {"error_code": refusal.code, "error": refusal.message}
            actions.update(entry, state=EntryState.FAILED, epoch=entry.task.content_epoch, **about)
            Task.objects.filter(pk=entry.task_id, status=Status.DONE).update(
                status=Status.IN_REVIEW
            )
            lifecycle.announce_status(entry.task)
            transcript.add(entry.task, Role.NOTICE, f"It did not land. {refusal.message}")
