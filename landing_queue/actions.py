"""What the person does to a queue."""

from contextlib import nullcontext

from django.db.models import Max, QuerySet
from django.utils import timezone

from chains import landing as chain_landing
from chains import stack
from chains.models import Chain, Step
from landing_queue import cargo
from landing_queue.models import Entry, EntryState, QueueChanged
from orchestrator.core import db, events, repository
from orchestrator.core.errors import Refusal
from projects.models import Project
from reviews import carrying
from reviews.models import Kind, ReceiptKind, Request, State
from tasks import guards
from tasks.attention.actions import mark_seen
from tasks.events import TaskChanged
from tasks.landing import sync
from tasks.models import Landing, Task
from tasks.models.task import CLOSED_STATUSES
from tasks.turns.actions import send_message
from tasks.worktrees import access, bases, changes
from verification import actions as verification

_OPEN = (EntryState.QUEUED, EntryState.FAILED)


def land_task(
    task: Task, *, tree: str = "", base: str = "", message: str = "", confirmed_by: str = ""
) -> Entry:
    step = Step.objects.unlanded().filter(task=task).first()
    if step and step.chain.stack()[0] != step:
        message = "The earlier steps would land with this one. Land it from its chain's page."
        raise Refusal("chain_step", message)
    return _add(task, step.chain if step else None, tree, base, message, confirmed_by)


def land_chain(
    chain: Chain, *, through: int | None, tree: str = "", base: str = "", message: str = ""
) -> Entry:
    steps = chain_landing.through(chain.stack(), through)
    stack.require_shown_base(steps, base)
    return _add(steps[-1].task, chain, tree, "", message)


def _add(
    task: Task, chain: Chain | None, tree: str, start: str, message: str, confirmed_by: str = ""
) -> Entry:
    known = Entry.objects.queued().filter(task=task).first()
    if known and tree == known.tree and not confirmed_by:
        return known
    with cargo.locked(task, chain):
        load = cargo.load(task, chain, tree, start, message)
        count = cargo.count_commits(bases.of(task), load.head)
        pins = {"tree": load.tree, "head": load.head, "commit_count": count}
        with db.write(durable=True):
            earlier = Entry.objects.filter(task=task)
            last = Entry.objects.aggregate(last=Max("position", default=0))["last"]
            earlier.filter(state=EntryState.FAILED).update(state=EntryState.REMOVED)
            entry, _ = earlier.get_or_create(
                task=task, state=EntryState.QUEUED, defaults={"position": last + 1}
            )
            about = {"chain": chain, "base_branch": task.base_branch, "message": message}
            update(entry, confirmed_by=confirmed_by, **pins, **about)
            mark_seen(task)
    return entry


def accepted_work(project: Project) -> QuerySet[Request]:
    """The accepted code reviews of open tasks that stand alone and are not queued."""
    accepted = Request.objects.whole().filter(kind=Kind.CODE, state=State.ACCEPTED)
    return (
        accepted.filter(task__project=project, task__trashed_at=None, task__step=None)
        .exclude(task__status__in=CLOSED_STATUSES)
        .exclude(current__receipts__kind=ReceiptKind.LANDED)
        .exclude(task__in=Entry.objects.queued().values("task"))
    )


def land_accepted(project: Project) -> list[str]:
    """Returns why each that was left out was."""
    refusals = []
    for request in accepted_work(project):
        case, read = carrying.case_for(request), request.submission.artifact
        tree, base = (case.tree, case.base) if case else (read.tree, read.base)
        try:
            land_task(request.task, tree=tree, base=base)
        except Refusal as refusal:
            refusals.append(f"“{request.task}”: {refusal.message}")
    return refusals


def try_again(entry: Entry, confirmed_by: str = "") -> Entry:
    _require(entry, EntryState.FAILED)
    head = repository.branch_tip(entry.task.project.folder, entry.task.branch) or entry.head
    if entry.error_code == "tree_changed" or changes.adds_to_history(entry.task, entry.head, head):
        raise Refusal("tree_changed", "The work has changed. Read its diff, and land it there.")
    cargo.require_no_more(entry, bases.of(entry.task))
    return _add(entry.task, entry.chain, entry.tree, "", entry.message, confirmed_by)


def shift(entry: Entry, *, earlier: bool) -> None:
    with db.write(durable=True):
        _require(entry, EntryState.QUEUED)
        line = list(line_of(entry))
        index = line.index(entry) + (-1 if earlier else 1)
        if 0 <= index < len(line):
            own, other = entry.position, line[index]
            update(entry, position=other.position)
            update(other, position=own)


def line_of(entry: Entry) -> QuerySet[Entry]:
    same_project = Entry.objects.queued().filter(task__project=entry.task.project_id)
    return same_project.filter(base_branch=entry.base_branch)


def remove(entry: Entry) -> None:
    """Also how a failure is dismissed. It waits for a landing that has begun."""
    held = access.lock(entry.task, wait=5) if _may_be_landing(entry) else nullcontext()
    with held, db.write(durable=True):
        _require(entry, *_OPEN)
        _drop(entry)


def _drop(entry: Entry) -> None:
    update(entry, state=EntryState.REMOVED)
    if entry.run and not Entry.objects.queued().filter(run=entry.run).exists():
        verification.stop(entry.run)


def _may_be_landing(entry: Entry) -> bool:
    is_out = entry.state != EntryState.QUEUED or entry.is_abandoned
    return not is_out and not entry.task.turns.live().exists()


def send_to_agent(entry: Entry) -> None:
    """The base is merged in first, so that the agent has the files that failed."""
    _require(entry, EntryState.FAILED)
    task, run = entry.task, entry.run
    if not sync.is_under_way(task) and entry.error_code != "conflict_markers":
        sync.sync(task)
    if sync.is_under_way(task):
        sync.ask_agent(task)
    else:
        cause = verification.report(run) if run and entry.error_code == "check_failed" else ""
        send_message(
            task,
            f"Your work could not land on {task.base_branch}, which has now been merged into your "
            f"branch. {cause or entry.error}\n\nFix the cause.",
        )


def _require(entry: Entry, *states: EntryState) -> None:
    entry.refresh_from_db()
    if entry.state not in states:
        raise Refusal("entry_ended", f"This entry is {entry.state} now.")


def note_landing(landing: Landing) -> None:
    """In the landing's own transaction, so that nothing lands twice."""
    for entry in Entry.objects.filter(task=landing.task_id, state__in=_OPEN):
        is_landed = entry.state == EntryState.QUEUED
        update(entry, state=EntryState.LANDED if is_landed else EntryState.REMOVED)


def drop_when_leaving(passage: guards.Passage) -> None:
    """At once, or a task that came back before its turn in the queue would land unasked."""
    if passage.step in (guards.Step.MOVE, guards.Step.DELETE, guards.Step.CANCEL):
        for entry in Entry.objects.filter(task=passage.task, state__in=_OPEN):
            _drop(entry)


def update(entry: Entry, **values: object) -> None:
    with db.write(durable=True):
        Entry.objects.filter(pk=entry.pk).update(changed_at=timezone.now(), **values)
        events.publish(QueueChanged(entry.task.project_id))
        events.publish(TaskChanged(entry.task_id))
    entry.refresh_from_db(fields=list(values))
