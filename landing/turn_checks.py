"""Checks a turn's work, merged with its base, and sends a failure back to the agent."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from django.db.models import Exists, OuterRef, Q
from django.db.models.functions import Coalesce
from django.utils import timezone

from chains.models import Step
from checks import actions as checks
from checks.models import LIVE_STATES, CheckRun, RunState
from landing.models import LandingRequest, RequestState, TurnCheck, TurnCheckState
from landing.models.turn_check import UNDER_WAY
from orchestrator.core import db
from orchestrator.core.db import RareRows
from orchestrator.core.errors import Refusal
from orchestrator.core.jobs.base import Job, Run
from tasks import worktree_actions
from tasks.models import (
    CLOSED_STATUSES,
    CardState,
    CheckResult,
    Role,
    Task,
    TaskFacts,
    Turn,
    TurnState,
)
from tasks.turns.actions import send_message
from worktrees import sync

_RESULTS: dict[str, CheckResult] = {
    TurnCheckState.NONE: CheckResult.NONE,
    TurnCheckState.PASSED: CheckResult.PASSED,
    TurnCheckState.FAILED: CheckResult.FAILED,
    TurnCheckState.BASE_FAILING: CheckResult.FAILED,
}
_NEWER_RUNS = CheckRun.objects.filter(
    project=OuterRef("task__project"),
    tree=OuterRef("merged_tree"),
    command=OuterRef("task__project__check_command"),
    pk__gt=Coalesce(OuterRef("run"), 0),
)
_TO_JUDGE = RareRows(
    TurnCheck.objects.filter(task__trashed_at=None)
    .exclude(task__status__in=CLOSED_STATUSES)
    .filter(
        Q(state=TurnCheckState.CHECKING) & ~Q(run__state__in=LIVE_STATES)
        | Q(state=TurnCheckState.CHECKING_BASE) & ~Q(base_run__state__in=LIVE_STATES)
        # The person, or the landing queue, has run the check on the same files.
        | ~Q(state__in=UNDER_WAY) & (Q(run__state__in=LIVE_STATES) | Exists(_NEWER_RUNS))
    )
)


@dataclass(frozen=True)
class Merged:
    """A task's files merged with its base. `tree` and `commit` are empty if they conflict."""

    work_tree: str
    base_commit: str
    tree: str = ""
    commit: str = ""


def after_turn(turn: Turn) -> None:
    task, project = turn.task, turn.task.project
    if not project.check_command or _is_step(task):
        return
    check, _ = TurnCheck.objects.get_or_create(task=task)
    if turn.number != check.last_try and turn.messages.filter(role=Role.USER).exists():
        _store(check, tries_used=0)
    is_wanted = project.check_after_turn or task.pull_requests.exclude(repair_turn=None).exists()
    if turn.state == TurnState.OK and is_wanted:
        _store(check, state=TurnCheckState.WANTED, turn=turn)
    else:
        _store(check, state=TurnCheckState.NONE, turn=None, run=None, merged_tree="")


def _is_step(task: Task) -> bool:
    """A step's chain checks it, and sends its failures back."""
    return Step.objects.unlanded().filter(task=task).exists()


def follow_files(task: Task, merged: Merged | None) -> None:
    """Start the check that is wanted, or else find the result that these files already have."""
    if not (check := TurnCheck.objects.filter(task=task).first() or _new_check(task)):
        return
    merged = merged or Merged("", "")
    is_unchanged = merged.work_tree == check.work_tree
    is_wanted = check.state == TurnCheckState.WANTED
    is_new = is_wanted and (not is_unchanged or not check.run or _is_second_try(check))
    run = checks.result_for(task.project, merged.tree)
    lacks_result = not run and (is_wanted or _is_failure_outdated(check, merged))
    if merged.commit and (is_new or lacks_result):
        run = checks.request(task, merged.commit)
    elif is_unchanged and not is_wanted and _result_stands(check, run, merged):
        return
    with db.write():
        as_read = {
            "checkout__content_epoch": task.checkout.content_epoch,
            "facts__refreshes_asked": task.facts.refreshes_asked,
        }
        if not Task.objects.filter(pk=task.pk, **as_read).exists():
            return  # its files may have changed meanwhile, and will be read again
        if check.run and check.run != run:
            _stop_if_unwanted(check.run, task)
        _store(
            check,
            state=TurnCheckState.CHECKING if run else TurnCheckState.NONE,
            run=run,
            turn=check.turn if is_new else None,
            work_tree=merged.work_tree,
            merged_tree=merged.tree,
            base_commit=merged.base_commit,
        )


def _result_stands(check: TurnCheck, run: CheckRun | None, merged: Merged) -> bool:
    """If only the base has moved, the old result stands until Land checks the new merge."""
    return run.pk == check.run_id if run else bool(merged.tree)


def _new_check(task: Task) -> TurnCheck | None:
    if not task.project.check_command:
        return None
    with db.write():
        return TurnCheck.objects.get_or_create(task=task)[0]


def _is_second_try(check: TurnCheck) -> bool:
    return bool(check.turn and check.turn.number == check.last_try)


def _is_failure_outdated(check: TurnCheck, merged: Merged) -> bool:
    """A failure gives way only to a new result, so that a small edit does not make work ready."""
    is_edited = check.state == TurnCheckState.FAILED and merged.work_tree != check.work_tree
    is_outdated = is_edited or check.state == TurnCheckState.BASE_FAILING
    return is_outdated and check.task.project.check_after_turn


def _stop_if_unwanted(run: CheckRun, task: Task) -> None:
    others = TurnCheck.objects.filter(Q(run=run) | Q(base_run=run)).exclude(task=task)
    if run.is_live and not others and not LandingRequest.objects.queued().filter(check_run=run):
        checks.stop(run)


class JudgeTurnCheck(Job):
    """Delivery: exactly once. A verdict and the message that it sends are one transaction."""

    def due(self) -> Iterable[int]:
        return _TO_JUDGE.ids()

    def run(self, row_id: int, run: Run) -> None:
        check = TurnCheck.objects.get(pk=row_id)
        result = checks.result_for(check.task.project, check.merged_tree)
        own = None if _is_step(check.task) else result
        base_run = checks.of_base(own, check.task, check.base_commit, check.base_run_id)
        with db.write(durable=True):
            now = TurnCheck.objects.get(pk=row_id)
            if now.changed_at == check.changed_at:
                _judge(now, result, base_run)

    def record_failure(self, row_id: int, refusal: Refusal) -> None:
        """Such as a base that is gone, or an agent that cannot be sent a message."""
        for check in TurnCheck.objects.filter(pk=row_id):
            state = TurnCheckState.FAILED if check.run else TurnCheckState.NONE
            _store(check, state=state, turn=None, merged_tree="")


def _judge(check: TurnCheck, run: CheckRun | None, base_run: CheckRun | None) -> None:
    if run is None or run.state == RunState.STOPPED:
        state = TurnCheckState.NONE
    elif run.is_live:
        state = TurnCheckState.CHECKING
    elif run.has_passed:
        state = TurnCheckState.PASSED
    elif base_run and base_run.is_live:
        state = TurnCheckState.CHECKING_BASE
    elif base_run and base_run.state == RunState.FAILED:
        state = TurnCheckState.BASE_FAILING
    else:
        state = TurnCheckState.FAILED
        if base_run and base_run.has_passed:
            _try_again(check, run)
    turn = check.turn if state in UNDER_WAY else None
    _store(check, state=state, run=run, base_run=base_run, turn=turn)


def _try_again(check: TurnCheck, run: CheckRun) -> None:
    if not (check.turn and _nothing_comes_first(check.turn)):
        return
    if checks.send_back(run, check.task, check.tries_used, _instruction(check.task)):
        _store(check, tries_used=check.tries_used + 1, last_try=check.turn.number + 1)


def _nothing_comes_first(turn: Turn) -> bool:
    task = turn.task
    landings = LandingRequest.objects.filter(task=task, changed_at__gt=turn.ended_at)
    return not (
        turn.stop_requested_at
        or not turn.ended_at
        or task.active_at > turn.ended_at  # it was moved, closed or landed
        or task.turns.filter(pk__gt=turn.pk).exists()
        or task.cards.filter(state=CardState.OPEN).exists()
        or task.queue.exists()
        or landings.exclude(state=RequestState.REMOVED).exists()
    )


def _instruction(task: Task) -> str:
    base = task.checkout.base_branch
    return (
        f"The check ran on your work merged with {base}. Fix the cause. If it passes in your "
        f"worktree, run `git merge {base}` there to see the failure."
    )


def _store(check: TurnCheck, **values: Any) -> None:
    with db.write():
        TurnCheck.objects.filter(pk=check.pk).update(changed_at=timezone.now(), **values)
        if "state" in values:
            for facts in TaskFacts.objects.filter(pk=check.pk):
                facts.update(check_result=_RESULTS.get(values["state"], CheckResult.RUNNING))


def check_again(task: Task) -> None:
    """Run its check again, and its base's too if that has failed."""
    check = TurnCheck.objects.filter(task=task).first()
    if not (check and check.run):
        raise Refusal("not_checked", "This task has no check to run again.")
    together = TurnCheck.objects.filter(pk=check.pk)
    if check.run.has_passed:  # which would otherwise be reused
        checks.request(task, check.run.commit, again=True)
        return
    if check.state == TurnCheckState.BASE_FAILING and check.base_run:
        checks.request(task, check.base_run.commit, again=True)
        together = TurnCheck.objects.filter(state=check.state, base_run=check.base_run)
    for each in together.select_related("task"):
        with db.write(durable=True):
            _store(each, state=TurnCheckState.WANTED, work_tree="", turn=None)
            TaskFacts.request_refresh(each.pk)


def send_back(task: Task) -> None:
    """Have the agent resolve its conflicts with the base, or else fix its failed check."""
    check = TurnCheck.objects.filter(task=task, state=TurnCheckState.FAILED).first()
    if check and check.run and not sync.is_under_way(task.checkout):
        send_message(task, f"{checks.report(check.run)}\n\n{_instruction(task)}")
    elif sync.is_under_way(task.checkout) or worktree_actions.sync_task(task):
        worktree_actions.ask_agent_to_resolve(task)
