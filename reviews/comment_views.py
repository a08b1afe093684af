"""Line comments on a task's diff, a review or a chain."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from orchestrator.core import responses
from orchestrator.core.forms import cleaned
from orchestrator.core.lookup import find
from reviews import comments
from reviews.forms import CommentPlaceForm, RevertibleForm, ScopeForm
from reviews.models import LineComment
from tasks.models import Task


def new_comment(request: HttpRequest, task_id: int) -> HttpResponse:
    comment = LineComment(task=find(Task, task_id), **cleaned(CommentPlaceForm(request.GET)))
    context = {"comment": comment, **cleaned(RevertibleForm(request.GET))}
    return render(request, "dashboard/diff/comments.html#form", context)


def show_comment(request: HttpRequest, comment_id: int) -> HttpResponse:
    return render(
        request, "dashboard/diff/comments.html#form", {"comment": find(LineComment, comment_id)}
    )


def send_comments(request: HttpRequest, task_id: int) -> HttpResponse:
    comments.send_comments(find(Task, task_id), **cleaned(ScopeForm(request.GET)))
    return responses.done("The comments are sent.")
