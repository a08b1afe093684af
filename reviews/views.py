import secrets
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django_htmx.http import HttpResponseClientRedirect

from orchestrator.core import gate
from orchestrator.core.errors import Refusal
from orchestrator.core.forms import cleaned
from orchestrator.core.lookup import find
from reviews import applicability, carrying, comments, decisions, feedback, previews, submitting
from reviews.capture import document, marker
from reviews.forms import PanelForm, SubmissionForm
from reviews.models import Kind, Request, State, Submission, Verb
from tasks.models import Task
from worktrees.diffs import listing
from worktrees.diffs.forms import DiffViewForm
from worktrees.models import WorktreePreferences


def panel(request: HttpRequest, task_id: int) -> HttpResponse:
    task, asked = find(Task.objects.with_activity(), task_id), cleaned(PanelForm(request.GET))
    view = cleaned(DiffViewForm(request.GET)) | asked
    reviews = list(task.reviews.with_related())
    context: dict[str, Any] = {"task": task, "reviews": reviews, "view": view}
    if reviews:
        wanted = [each for each in reviews if each.pk == asked["reviewRequestId"]]
        pending = [each for each in reviews if each.state == State.PENDING]
        context |= _review((wanted or pending or reviews)[0], view)
    return render(request, "reviews/panel.html", context)


def _review(review: Request, view: dict[str, Any]) -> dict[str, Any]:
    history = review.submissions.select_related("artifact__project").defer("artifact__content")
    revisions = {each.pk: each for each in history.prefetch_related("actions").order_by("-pk")}
    shown = revisions.get(view["submissionId"]) or review.submission
    earlier = [each for each in revisions.values() if each.pk < shown.pk]
    since = next((each for each in earlier if each.pk == view["since"]), None)
    finding = applicability.assess(review.submission)
    allowed = decisions.allowed(review, finding)
    is_superseded = shown != review.submission
    return {
        "review": review,
        "submission": shown,
        "artifact": shown.artifact,
        "revisions": revisions.values(),
        "earlier": earlier,
        "since": since,
        "finding": finding,
        "is_superseded": is_superseded,
        "is_outdated": is_superseded or not finding.is_current,
        "allowed": allowed,
        "to_carry": None if finding.is_valid else carrying.carriable_acceptance(review),
        "must_be_carried": carrying.must_be_carried(review.task),
        "carried": next(
            (each for each in shown.actions.all() if "carriedFrom" in each.operation), None
        ),
        "feedback": feedback.latest(review),
        "merge": review.submission.actions.filter(verb=Verb.MERGE).last(),
        "decision": review.submission.actions.filter(verb__in=(Verb.WAIVE, Verb.WITHDRAW)).last(),
        "scope": review.comment_scope,
        "comments": comments.to_send(review.task, review.comment_scope),
        "opinion": review.task.second_opinions.filter(scope=review.comment_scope).last(),
        "comments_wait": "to go with “Request changes”" if Verb.REQUEST_CHANGES in allowed else "",
        "project_id": shown.artifact.project_id,
        "preferences": WorktreePreferences.current(),
        "key": secrets.token_hex(16),
        **_files(review.task, shown, since, view),
    }


def _files(
    task: Task, shown: Submission, since: Submission | None, view: dict[str, Any]
) -> dict[str, Any]:
    try:
        folder = marker.folder_of(shown.artifact)
        if shown.artifact.kind == Kind.DOCUMENT and not (since or view["source"]):
            return {"rendered": shown.artifact.text.removeprefix("\ufeff")}
        changes = previews.listed(folder, shown.artifact, since.artifact if since else None)
    except Refusal as refusal:
        return {"refusal": refusal}
    if not shown.artifact.is_code:
        view = view | {"q": "", "whitespace": ""}
    return listing.for_panel(task.checkout, changes, view, folder)


def show_form(request: HttpRequest, task_id: int) -> HttpResponse:
    context = {"task": find(Task, task_id), "is_on": settings.REVIEW_REQUESTS}
    return render(request, "reviews/open.html#form", context | {"key": secrets.token_hex(16)})


def submit(request: HttpRequest, task_id: int) -> HttpResponse:
    """Submit from the page's form. If the output already has a review, this adds a revision."""
    task, typed = find(Task, task_id), request.POST.dict()
    made = Submission.objects.filter(
        request__task=task, idempotency_key=typed.get("idempotency_key", "")
    )
    if earlier := made.first():  # a repeat of a request whose reply was lost
        return HttpResponseClientRedirect(earlier.get_absolute_url())
    path = typed.get("path", "").strip()
    path = path and document.relative_path(task, path)
    kind = Kind.DOCUMENT if path else Kind.CODE
    same = task.reviews.filter(kind=kind, current__artifact__path=path)
    data: dict[str, Any] = {**typed, "kind": kind, "artifact": {"path": path}}
    data["output_key"] = path[-100:] or "implementation"
    if review := (same.filter(output_key=typed["output"]) if "output" in typed else same).first():
        data["output_key"], data["request_id"] = review.output_key, review.pk
        data["summary"] = typed.get("summary") or review.submission.summary
        data.setdefault("expected_version", review.version)
        data.setdefault("expected_submission_id", review.current_id)
    submitted = submitting.NewSubmission(**cleaned(SubmissionForm(data)))
    submission = submitting.submit_between_turns(task, submitted, gate.person(request))
    return HttpResponseClientRedirect(submission.get_absolute_url())
