"""Line comments and second opinions, on a task's diff, a review or a chain."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from orchestrator.core import responses
from orchestrator.core.forms import cleaned
from orchestrator.core.lookup import find
from reviews import comments, second_opinions
from reviews.forms import (
    CommentForm,
    CommentPlaceForm,
    CommentTextForm,
    ScopeForm,
    SecondOpinionForm,
)
from reviews.models.line_comment import LineComment
from tasks.models import Task


def new_comment(request: HttpRequest, task_id: int) -> HttpResponse:
    comment = LineComment(task=find(Task, task_id), **cleaned(CommentPlaceForm(request.GET)))
    return render(request, "dashboard/diff/comments.html#form", {"comment": comment})


def add_comment(request: HttpRequest, task_id: int) -> HttpResponse:
    comments.add_comment(find(Task, task_id), **cleaned(CommentForm(request.POST)))
    return responses.done()


def show_comment(request: HttpRequest, comment_id: int) -> HttpResponse:
    return render(
        request, "dashboard/diff/comments.html#form", {"comment": find(LineComment, comment_id)}
    )


def edit_comment(request: HttpRequest, comment_id: int) -> HttpResponse:
    comments.edit_comment(find(LineComment, comment_id), **cleaned(CommentTextForm(request.POST)))
    return responses.done()


def remove_comment(request: HttpRequest, comment_id: int) -> HttpResponse:
    comments.remove_comment(find(LineComment, comment_id))
    return responses.done()


def send_comments(request: HttpRequest, task_id: int) -> HttpResponse:
    comments.send_comments(find(Task, task_id), **cleaned(ScopeForm(request.GET)))
    return responses.done("The comments are sent.")


def choose_comment(request: HttpRequest, comment_id: int) -> HttpResponse:
    comments.choose_comment(find(LineComment, comment_id))
    return responses.done()


def ask_second_opinion(request: HttpRequest, task_id: int) -> HttpResponse:
    second_opinions.request(find(Task, task_id), **cleaned(SecondOpinionForm(request.POST)))
    return responses.done()
