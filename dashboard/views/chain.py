"""A chain's page: its steps, their diff and the merge bar."""

from typing import Any

from django.db.models import Q
from django.http import HttpRequest, HttpResponse

from agents import connections
from chains import counts, progress, revising, stack
from chains.api import find_chain
from chains.forms import ChainPageForm
from chains.models import FixUp, Step
from landing import coming_conflicts, merge_bar, pull_requests
from orchestrator.core.errors import Refusal
from orchestrator.core.forms import cleaned
from orchestrator.core.responses import page_or_part
from reviews import comments
from tasks.models import Task
from worktrees.diffs import listing
from worktrees.diffs.forms import DiffViewForm


def show_chain(request: HttpRequest, chain_id: int) -> HttpResponse:
    chain = find_chain(chain_id)
    now, (holder, scope) = progress.read_progress(chain), revising.comment_place(chain)
    counts.refresh(now.steps)
    view = cleaned(DiffViewForm(request.GET)) | cleaned(ChainPageForm(request.GET))
    started = [step for step in now.stack if step.task.checkout.branch]
    context: dict[str, Any] = {
        "chain": chain,
        "project": chain.project,
        "progress": now,
        "started": started,
        "deleted": chain.steps.exclude(task__trashed_at=None).select_related("task"),
        "fixes": FixUp.objects.filter(about__chain=chain).select_related("made_in__task"),
        "agents": connections.agents(),
        "view": view,
        "task": holder,
        "scope": scope,
        "comments": comments.to_send(holder, scope) if holder else (),
        "comments_wait": "to go with their step’s “Send back”",
        "is_outdated": True,  # hides Edit: a chain's diff spans several worktrees
    }
    if holder and started:
        context |= _diff(started, holder, view)
        tree = context["changes"].tree if "changes" in context else ""
        context["bar"] = merge_bar.for_chain(now, context["top"], tree, context["pull_request"])
        context["sent_comments"] = comments.sent(holder, scope, started[-1].task.checkout)
    return page_or_part(request, "chains/chain.html", "chain", context)


def _diff(started: list[Step], holder: Task, view: dict[str, Any]) -> dict[str, Any]:
    ids = [step.pk for step in started]
    only = [step for step in started if step.pk == view["only"]]
    shown = only or (
        started[: ids.index(view["through"]) + 1] if view["through"] in ids else started
    )
    found: dict[str, Any] = {"only": only, "top": shown[-1], "bottom": shown[0]}
    found["pull_request"] = pull_requests.open_one(shown[-1].task)
    # A step's conflicts with the base include those of the steps below it.
    concerning = Q(task=shown[-1].pk) | Q(other__isnull=False, task__in=ids) | Q(other__in=ids)
    found["coming_conflicts"] = coming_conflicts.all_open().filter(concerning)
    found["own_tasks"] = [step.task for step in started]
    try:
        found |= listing.for_panel(holder.checkout, stack.combined(shown), view)
        stack.require_stacked(started if only else shown)
    except Refusal as refusal:
        found["refusal"] = refusal
    return found
