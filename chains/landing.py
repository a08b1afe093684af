"""Lands the bottom of a stack as one: the top one of those steps lands, and the rest ride along."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from chains import access, counts, stack
from chains.models import Chain, StackLanding, Step, StepState
from orchestrator.core import db, repository
from orchestrator.core.errors import NotFound, Refusal
from tasks import guards
from tasks.landing import checks, committing, merge, pull_requests, records, sync
from tasks.models import Landing, Task
from tasks.worktrees import access as worktree
from tasks.worktrees import bases, changes, repair
from tasks.worktrees.changes import Changes

# Set while the stack under a landing has been verified, and so the guard need not refuse it.
is_verified: ContextVar[bool] = ContextVar("is_verified", default=False)


@dataclass(frozen=True)
class Load:
    """The step whose branch lands, and each step that lands with it."""

    carrier: Step
    works: dict[Step, Changes]


def through(steps: list[Step], task_id: int | None) -> list[Step]:
    ids = [step.pk for step in steps]
    if task_id and task_id not in ids:
        raise NotFound("not_found", f"Task {task_id} is not a step that has yet to land.")
    chosen = steps[: ids.index(task_id) + 1] if task_id else steps
    if not chosen:
        raise checks.nothing_to_land()
    if waiting := next((step for step in chosen if not step.task.branch), None):
        raise Refusal("step_not_started", f"Step {waiting.position} has not started.")
    return chosen


def still_to_land(steps: list[Step]) -> list[Step]:
    """Under every step's lock. Those that the base has by other means are recorded as landed."""
    if stack.recognise_landed(steps, bases.of(steps[0].task).target):
        return [step for step in steps[0].chain.stack() if step in steps]
    return steps


def merge_chain(
    chain: Chain,
    *,
    through_task: int | None = None,
    tree: str = "",
    base: str = "",
    message: str = "",
    result: str = "",
) -> None:
    """In a project that lands by pull request, this opens or updates the one for those steps."""
    with loaded(chain, through_task, tree, base, message) as load:
        if load is None:
            return
        task, work = load.carrier.task, load.works[load.carrier]
        titles = [f"- {step.task.title}" for step in load.works]
        usual = "\n".join([chain.title, "", *titles])
        if chain.project.lands_by_pull_request:
            stack.require_no_pull_request([each for each in chain.stack() if each != load.carrier])
            pull_requests.publish(task, tree=work.tree, message=message or usual)
        else:
            merge.merge_task(task, tree=work.tree, message=message, usual=usual, result=result)


def merge_pull_request(chain: Chain, *, through_task: int | None, tree: str, base: str) -> None:
    with loaded(chain, through_task, tree, base) as load:
        if load:
            pull_requests.merge(load.carrier.task, tree=load.works[load.carrier].tree)


@contextmanager
def loaded(
    chain: Chain, task_id: int | None, tree: str, base: str, message: str = ""
) -> Iterator[Load | None]:
    """Under every step's lock. None if the base turns out to have all of their work already."""
    with access.every_step(chain) as steps:
        chosen = through(steps, task_id)
        stack.require_shown_base(chosen, base)
        chosen = still_to_land(chosen)
        token = is_verified.set(True)
        try:
            yield _load(chosen, tree, message) if chosen else None
        finally:
            is_verified.reset(token)


def _load(steps: list[Step], tree: str, message: str) -> Load | None:
    stack.require_fixes(steps)
    works, top = {}, steps[-1]
    for step in steps:
        try:
            works[step] = _work_of(step, is_top=step == top)
        except Refusal as refusal:
            raise access.about(step, refusal) from refusal
    stack.require_sound(steps)
    if tree and tree != works[top].tree:
        raise stack.not_as_shown()
    if not checks.has_work(top.task, bases.of(top.task), works[top]):
        if not all(step.is_finished for step in steps):
            raise checks.nothing_to_land()
        for step in steps:
            stack.record_as_landed(step, bases.of(step.task).target)
        return None
    head = committing.commit_exactly(top.task, works[top].tree, message)
    riders = [_rider(step, work) for step, work in works.items()]
    with db.write(durable=True):
        StackLanding.objects.create(task=top.task, head=head, riders=riders)
    return Load(top, works)


def _work_of(step: Step, *, is_top: bool) -> Changes:
    task = step.task
    guards.check(task, guards.Step.LAND)
    if task.worktree_ready or is_top:
        repair.ensure(task)
    if (work := changes.current(task, base := bases.of(task))) is None:
        raise Refusal("stack_broken", "Its branch is gone.")
    if task.worktree_ready:
        checks.require_fit(task, base, work)
    is_committed = work.tree == repository.tree_of(base.folder, work.head)
    if not is_committed and not is_top:
        message = "It has uncommitted edits, which the later steps lack. Commit or undo them."
        raise Refusal("stack_broken", message)
    checks.require_allowed(task, work.head if is_committed else "", None)
    return work


def _rider(step: Step, work: Changes) -> dict[str, Any]:
    step.task.refresh_from_db(fields=["content_epoch"])
    own = counts.before_syncing(step.task) or work
    lines = {"additions": own.additions, "deletions": own.deletions}
    pins = {"head": work.head, "tree": work.tree, "epoch": step.task.content_epoch}
    return {"task_id": step.pk, **pins, **lines}


def prepare_resolution(chain: Chain, task_id: int | None, message: str = "") -> Task:
    """Merge the base into the top one of those steps, where a conflict can then be resolved."""
    with access.every_step(chain) as steps:
        task = through(steps, task_id)[-1].task
        sync.sync(task, message)
    return task


def record_steps(landing: Landing) -> None:
    if (step := Step.objects.filter(task=landing.task_id).exclude(state="landed").first()) is None:
        return
    carried = StackLanding.objects.filter(task=landing.task_id, head=landing.head).last()
    *riders, own = carried.riders if carried else [vars(landing)]
    landing.additions, landing.deletions = own["additions"], own["deletions"]
    landing.save()
    lines = {"additions": landing.additions, "deletions": landing.deletions}
    access.save_step(step, state=StepState.LANDED, pause="", **lines)
    access.save_chain(step.chain, trouble="", trouble_at=None)
    step.fix_ups.update(is_open=False)
    worktree.save(landing.task, stack_base="", inherited_landing=None)
    shared = ("base_branch", "base_before", "commit", "pull_request", "has_other_commits")
    for rider in riders:
        epoch = rider.pop("epoch")
        if Step.objects.filter(task=rider["task_id"]).exclude(state=StepState.LANDED).exists():
            own_landing = Landing(**rider, **{name: getattr(landing, name) for name in shared})
            # It may have gone on working while the pull request was open.
            records.record(own_landing, has_unlanded_work=own_landing.task.content_epoch != epoch)
    # After the riders, so that it is this landing, the highest, that the steps above inherit.
    above = step.chain.steps.filter(position__gt=step.position).exclude(state=StepState.LANDED)
    Task.with_trash.filter(step__in=above).exclude(branch="").update(inherited_landing=landing)
