"""Line comments on a diff."""

from collections.abc import Collection
from contextlib import suppress
from functools import cache
from typing import Any

from django.db.models import QuerySet

from orchestrator.core import db
from orchestrator.core.errors import Refusal
from orchestrator.core.text import fenced
from reviews.models import LineComment
from tasks.events import publish_worktree
from tasks.forms import MESSAGE_LENGTH
from tasks.models import Task
from tasks.turns.actions import send_message
from worktrees import editing
from worktrees.models import Checkout

MOST_COMMENTS = 200
CHAIN_SCOPE = "chain-"
_CUT_FROM = 490  # the page sends only the start of longer code


def add_comment(task: Task, **values: Any) -> None:
    with db.write(durable=True):
        if task.comments.unsent().count() >= MOST_COMMENTS:
            raise Refusal(
                "too_many_comments", f"Send these {MOST_COMMENTS} comments before you add more."
            )
        task.comments.create(**values)
        publish_worktree(task.pk)


def edit_comment(comment: LineComment, text: str) -> None:
    with db.write(durable=True):
        LineComment.objects.filter(pk=comment.pk).update(text=text, is_chosen=True)
        publish_worktree(comment.task_id)


def choose_comment(comment: LineComment) -> None:
    edit_comment(comment, comment.text)


def remove_comment(comment: LineComment) -> None:
    with db.write():
        comment.delete()
        publish_worktree(comment.task_id)


def send_comments(task: Task, scope: str = "") -> None:
    with db.write(durable=True):
        if not (comments := take_comments(task, scope)):
            raise Refusal(
                "no_comments", "There are no comments to send. Click a line's number to add one."
            )
        send_message(task, f"Comments on your changes:\n\n{comments}")


def take_comments(task: Task, scope: str, but: Collection[int] = ()) -> str:
    """Mark the chosen comments as sent, and return their text. Call in its transaction."""
    comments = to_send(task, scope).filter(is_chosen=True).exclude(pk__in=but)
    text = "\n\n".join(map(_with_place, comments))
    if len(text) > MESSAGE_LENGTH:
        limit = f"a message's {MESSAGE_LENGTH:,} characters"
        raise Refusal("too_long", f"Together the comments are over {limit}. Shorten some.")
    comments.update(is_sent=True, scope=scope if scope.startswith(CHAIN_SCOPE) else "")
    publish_worktree(task.pk)
    return text


def to_send(task: Task, scope: str) -> QuerySet[LineComment]:
    """A review's comments go together with those made in the task's Diff tab."""
    scopes = [scope] if scope.startswith(CHAIN_SCOPE) else [scope, ""]
    return task.comments.unsent().filter(scope__in=scopes)


def sent(task: Task, scope: str, checkout: Checkout) -> list[tuple[LineComment, bool]]:
    """Each sent comment that is not resolved, and whether its lines in `checkout` have changed."""

    @cache
    def text_of(path: str) -> str:
        with suppress(Refusal):
            return _whole_lines(editing.read(checkout, path).text)
        return ""

    def has_changed(comment: LineComment) -> bool:
        if not (comment.code.strip() and checkout.has_files):
            return False
        code = _whole_lines(comment.code)
        if len(comment.code) >= _CUT_FROM:
            code = code.rstrip()
        return (code in text_of(comment.path)) == comment.on_removed_line

    return [(each, has_changed(each)) for each in task.comments.filter(is_sent=True, scope=scope)]


def _whole_lines(text: str) -> str:
    """With a line break at each end, so that only whole lines match."""
    return "\n".join(["", *(line.rstrip() for line in text.split("\n")), ""])


def _with_place(comment: LineComment) -> str:
    source = f" (from a model, {comment.by_model})" if comment.by_model else ""
    code = comment.code.strip() and fenced(comment.code)
    return "\n".join(filter(None, [comment.place + source, code, comment.text]))
