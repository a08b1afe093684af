"""The dialogs that take work from a forge, and that write to one."""

import re
from collections.abc import Sequence

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django_htmx.http import HttpResponseClientRedirect

from chains import stack as chain_stack
from chains.api import find_chain
from chains.models import Chain
from landing import pull_request_drafts, pull_requests, push_targets, pushed_work
from landing.forms import ChainMergeForm, MergeForm, PushedWorkForm
from orchestrator.core.errors import BadInput, NotFound, Refusal
from orchestrator.core.forms import cleaned
from orchestrator.core.lookup import find
from projects.models import Project
from tasks import issues, new_tasks
from tasks.models import Task
from tasks.turns.actions import send_message
from worktrees import changes, readiness, remote
from worktrees.changes import Changes
from worktrees.staging import SnapshotPurpose

MOST_ISSUES_AT_ONCE = 50


def show_issues(request: HttpRequest, project_id: int) -> HttpResponse:
    project = find(Project, project_id)
    taken = {int(task.issue_number) for task in issues.with_issues(project).only("issue_url")}
    context = {"project": project, "issues": remote.forge_of(project).issues(), "taken": taken}
    return render(request, "landing/forge.html#issues", context)


def take_issues(request: HttpRequest, project_id: int) -> HttpResponse:
    project = find(Project, project_id)
    typed = re.findall(r"[^\s,]+", request.POST.get("typed", ""))
    if not 0 < len(wanted := [*request.POST.getlist("issue"), *typed]) <= MOST_ISSUES_AT_ONCE:
        raise BadInput("invalid", f"Choose from 1 to {MOST_ISSUES_AT_ONCE} issues.")
    made, refusals = [], []
    for reference in dict.fromkeys(wanted):
        try:
            made.append(task := new_tasks.create(project, issue=reference))
            if "later" not in request.POST:
                send_message(task)
        except Refusal as refusal:
            refusals.append(refusal.message)
    if refusals:
        done = [f"{len(made)} became tasks."] if made else []
        raise Refusal("left_out", " ".join([*done, *dict.fromkeys(refusals)]))
    return HttpResponseClientRedirect((project if made[1:] else made[0]).get_absolute_url())


def show_pushed_work(request: HttpRequest, project_id: int) -> HttpResponse:
    project = find(Project, project_id)
    context = {"project": project, "pull_requests": remote.forge_of(project).open_pull_requests()}
    return render(request, "landing/forge.html#pushed-work", context)


def go_on(request: HttpRequest, project_id: int) -> HttpResponse:
    # A typed branch replaces the choice, since a radio button cannot be cleared.
    name = "branch" if request.POST.get("branch", "").strip() else "pull_request"
    values = cleaned(PushedWorkForm({name: request.POST.get(name)}))
    task = pushed_work.go_on(find(Project, project_id), **values)
    return HttpResponseClientRedirect(task.get_absolute_url())


def show_proposal(request: HttpRequest, task_id: int) -> HttpResponse:
    task = find(Task, task_id)
    base = pull_requests.base_on_the_remote(task)
    if not (work := changes.current(task.checkout, base, SnapshotPurpose.READ)):
        raise readiness.nothing_to_land()
    return _proposal(request, [task], None, work, reverse("pull-request", args=[task_id]))


def show_chain_proposal(request: HttpRequest, chain_id: int) -> HttpResponse:
    chain = find_chain(chain_id)
    steps = chain_stack.through(chain.stack(), cleaned(ChainMergeForm(request.GET))["through"])
    tasks, url = [step.task for step in steps], reverse("chain-merge", args=[chain_id])
    return _proposal(request, tasks, chain, chain_stack.combined(steps), url)


def _proposal(
    request: HttpRequest, tasks: Sequence[Task], chain: Chain | None, work: Changes, url: str
) -> HttpResponse:
    task, asked = tasks[-1], cleaned(MergeForm(request.GET))
    upstream, base = pull_requests.upstream_of(task), pull_requests.base_on_the_remote(task)
    forge = remote.forge_of(task.project, task.checkout.base_branch)
    context = {
        "task": task,
        "chain": chain,
        "url": url,
        "asked": asked,
        "forge": forge,
        "upstream": upstream,
        "target": push_targets.of(task, forge, upstream),
        "draft": pull_request_drafts.draft(tasks, chain, work, base.target, asked["message"]),
    }
    return render(request, "landing/forge.html#proposal", context)


def show_reply(request: HttpRequest, task_id: int) -> HttpResponse:
    task = find(Task, task_id)
    for thread in pull_requests.require_open(task).all_threads:
        if thread.id == request.GET.get("id"):
            return render(request, "landing/forge.html#reply", {"task": task, "thread": thread})
    raise NotFound("not_found", "This thread is gone.")
