"""Which requests are streams, and what each one follows."""

import re

from django import forms
from django.http import HttpRequest

from dashboard.streams.api_feeds import LifecycleFeed, TranscriptFeed
from dashboard.streams.feed import Feed
from dashboard.streams.page_feed import PageFeed
from orchestrator.core.forms import cleaned
from orchestrator.core.gate import Scope
from orchestrator.core.lookup import find
from tasks.models import Task

_TRANSCRIPT = re.compile(r"/api/tasks/([0-9]+)/messages")


class _StreamForm(forms.Form):
    project = forms.IntegerField(min_value=1, max_value=2**62, required=False)
    task = forms.IntegerField(min_value=1, max_value=2**62, required=False)
    after = forms.IntegerField(min_value=0, max_value=2**62, required=False)


def is_stream(scope: Scope) -> bool:
    if scope["method"] != "GET":
        return False
    if _TRANSCRIPT.fullmatch(scope["path"]):
        return b"text/event-stream" in dict(scope["headers"]).get(b"accept", b"")
    return scope["path"] in ("/stream", "/api/events")


def feed_for(request: HttpRequest) -> tuple[Feed, int | None]:
    """The feed, and the cursor that the reader wants to go on from."""
    after = request.headers.get("Last-Event-ID") or request.GET.get("after")
    asked = cleaned(_StreamForm({**request.GET.dict(), "after": after}))
    if match := _TRANSCRIPT.fullmatch(request.path):
        return TranscriptFeed(find(Task, int(match[1]))), asked["after"]
    if request.path == "/api/events":
        return LifecycleFeed(), asked["after"]
    return PageFeed(asked["project"], asked["task"]), asked["after"]
