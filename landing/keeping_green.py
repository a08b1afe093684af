"""Keeps a pull request green: sends its agent what is new, and pushes the checked repair."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace

from django.db.models import Exists, OuterRef
from django.utils import timezone

from chains.models import Step
from landing import actions, forge_outages, pull_requests, team_review
from landing.models import PullRequest, PullRequestState, Route
from orchestrator.core import db
from orchestrator.core.db import RareRows
from orchestrator.core.errors import Refusal
from orchestrator.core.jobs.base import Job, Run
from projects.forges import registry
from projects.forges.contract import Thread, Unavailable
from tasks import transcript
from tasks.actions import mark_seen
from tasks.models import (
    BEGUN_STATUSES,
    CardState,
    CheckResult,
    Role,
    Task,
    TaskFacts,
    Turn,
    TurnState,
)
from tasks.turns.actions import send_message
from worktrees.models import Flag

DEFAULT_ROUNDS = 5
_KEPT = RareRows(
    PullRequest.objects.filter(
        ~Exists(Turn.objects.live().filter(task=OuterRef("task"))),
        keeps_green=True,
        state=PullRequestState.OPEN,
        task__status__in=BEGUN_STATUSES,
        task__trashed_at=None,
    ).select_related("task__facts", "task__checkout", "task__project")
)

Move = Callable[[PullRequest], None]


def switch(task: Task, on: bool, rounds: int | None = None) -> None:
    with db.write(durable=True):
        pull_request = pull_requests.require_open(task)
        if on and Step.objects.unlanded().filter(task=task).exists():
            raise Refusal("chain_step", "A chain’s pull request cannot be kept green by itself.")
        left = rounds or DEFAULT_ROUNDS
        under_way = pull_request.repair_turn if on else None
        pull_request.update(
            keeps_green=on, rounds_left=left, repair_turn=under_way, stop_reason="", stopped_at=None
        )


def next_move(pull_request: PullRequest) -> Move | None:
    """From rows alone. The task must have no live turn."""
    task, facts = pull_request.task, getattr(pull_request.task, "facts", None)
    if not _is_read(facts, task) or task.resume_at:
        return None
    if pull_request.repair_turn_id:
        return None if task.facts.check_result == CheckResult.RUNNING else _end_round
    has_news = pull_request.unsent_failures or _new_threads(pull_request)
    # Work that the person has not pushed would go along with the repair, unseen.
    is_as_pushed = task.facts.tree == pull_request.tree and not pull_request.their_head
    if not (has_news and is_as_pushed) or pull_request.has_pending_checks:
        return None
    is_waiting = task.queue.exists() or task.cards.filter(state=CardState.OPEN).exists()
    return None if is_waiting else _begin_round


def _is_read(facts: TaskFacts | None, task: Task) -> bool:
    is_current = facts and facts.epoch == task.checkout.content_epoch
    return bool(facts and is_current and facts.refreshes_done == facts.refreshes_asked)


def _new_threads(pull_request: PullRequest) -> list[Thread]:
    known = {*pull_request.sent, *pull_request.passed_over}
    return [
        each for each in pull_request.open_threads if {said.id for said in each.comments} - known
    ]


class KeepGreen(Job):
    """Delivery: exactly once for each failure and comment, which is marked with its message.

    A push that a crash cuts short is made again.
    """

    pause = 0.5
    transient_refusals = ("busy", "turn_running")

    def due(self) -> Iterator[int]:
        waiting = (each for each in _KEPT.filter() if next_move(each))
        return (
            each.pk for each in waiting if not forge_outages.is_backing_off(each.task.project_id)
        )

    def run(self, row_id: int, run: Run) -> None:
        for pull_request in _KEPT.filter(pk=row_id):
            if move := next_move(pull_request):
                with suppress(Unavailable), forge_outages.watching(pull_request.task.project_id):
                    move(pull_request)

    def record_failure(self, row_id: int, refusal: Refusal) -> None:
        for pull_request in PullRequest.objects.filter(pk=row_id):
            _stop(pull_request, refusal.message)


def _begin_round(pull_request: PullRequest) -> None:
    task, failed = pull_request.task, pull_request.unsent_failures
    threads, strangers = _from_writers(pull_request)
    parts = [team_review.about_failures(pull_request, failed)] if failed else []
    keys = list(map(pull_request.failure_key, failed))
    if threads:
        text, ids = team_review.about_threads(pull_request, threads)
        parts, keys = [*parts, text], keys + ids
    with db.write(durable=True):
        now = next(iter(_KEPT.filter(pk=pull_request.pk)), None)
        if not now or next_move(now) is not _begin_round or now.sent != pull_request.sent:
            return  # the person has acted meanwhile
        now.update(passed_over=now.passed_over + strangers)
        if parts and not now.rounds_left:
            _stop(now, "It has used all its rounds, and there is more to fix.")
        elif parts:
            send_message(task, "\n\n".join(parts))
            team_review.note_sent(now, keys)
            begun = {"repair_turn": task.turns.last(), "flags_before": task.facts.flags}
            now.update(rounds_left=now.rounds_left - 1, **begun)


def _from_writers(pull_request: PullRequest) -> tuple[list[Thread], list[str]]:
    """The threads with news from people with write access, and the ids of all other comments."""
    forge, threads = registry.of_pull_request(pull_request.url), _new_threads(pull_request)
    comments = [each for thread in threads for each in thread.comments]
    writers = {each.author for each in comments if each.is_by_writer}
    for author in {each.author for each in comments} - writers:
        if (can_write := forge.can_write(author)) is None:
            message = f"{forge.label} does not tell you whether {author} has write access."
            raise Refusal("unknown_author", f"{message} Read their comment, and send it yourself.")
        writers |= {author} if can_write else set()
    trusted = (
        replace(thread, comments=tuple(each for each in thread.comments if each.author in writers))
        for thread in threads
    )
    with_news = [
        each for each in trusted if {said.id for said in each.comments} - set(pull_request.sent)
    ]
    return with_news, [each.id for each in comments if each.author not in writers]


def _end_round(pull_request: PullRequest) -> None:
    task, facts = pull_request.task, pull_request.task.facts
    turns = task.turns.filter(pk__gte=pull_request.repair_turn_id or 0)
    last = turns.latest("pk")
    if task.messages.filter(turn__in=turns, role=Role.USER, is_typed=True).exists():
        pull_request.update(repair_turn=None)  # the person has taken over, and pushes it themselves
    elif reason := _why_not_to_push(pull_request, last):
        _stop(pull_request, reason)
    elif facts.tree == pull_request.tree:
        pull_request.update(repair_turn=None)
    else:
        actions.land(
            task, Route.OPEN_PULL_REQUEST, tree=facts.tree, base=facts.base, only_update=True
        )
        mark_seen(task)


def _why_not_to_push(pull_request: PullRequest, last: Turn) -> str:
    task, facts = pull_request.task, pull_request.task.facts
    if last.state != TurnState.OK:
        return "The agent’s turn did not finish."
    if facts.tree == pull_request.tree:
        return ""
    if not last.after or task.checkout.checkpoints.latest("pk").tree != last.after.tree:
        return "Its files were changed after the repair."
    turns = task.turns.filter(pk__gte=pull_request.repair_turn_id or 0).exclude(after=None)
    starts, ends = zip(*turns.values_list("before__tree", "after__tree"), strict=True)
    if starts != (pull_request.tree, *ends[:-1]):
        return "Its files have changes that are not the repair’s."
    if flags := [Flag(each).label for each in facts.flags if each not in pull_request.flags_before]:
        return f"The repair needs your eye: {', '.join(flags)}."
    if task.project.check_command and facts.check_result != CheckResult.PASSED:
        return "The repair has not passed the project’s check."
    return ""


def _stop(pull_request: PullRequest, reason: str) -> None:
    with db.write(durable=True):
        pull_request.update(
            keeps_green=False, repair_turn=None, stop_reason=reason, stopped_at=timezone.now()
        )
        transcript.notice(
            pull_request.task, f"Pull request {pull_request} is no longer kept green. {reason}"
        )
