"""The routes of the streams, and the feed that each one follows."""

from typing import Any

from django.urls import URLPattern, path

from dashboard.streams.api_feeds import LifecycleFeed, TranscriptFeed
from dashboard.streams.consumer import FeedMaker, StreamConsumer
from dashboard.streams.page_feed import PageFeed
from orchestrator.core import gate
from orchestrator.core.lookup import find
from tasks.models import Task


def routes(otherwise: gate.Application) -> list[URLPattern]:
    """`otherwise` answers a request at one of these paths that does not ask for a stream."""

    def stream(make_feed: FeedMaker, must_accept: bytes = b"") -> Any:
        consumer = gate.guard(StreamConsumer.as_asgi(make_feed=make_feed))

        async def application(scope: gate.Scope, receive: Any, send: Any) -> None:
            accepted = dict(scope["headers"]).get(b"accept", b"")
            is_stream = scope["method"] == "GET" and must_accept in accepted
            await (consumer if is_stream else otherwise)(scope, receive, send)

        return application

    return [
        path("stream", stream(lambda asked: PageFeed(asked["project"], asked["task"]))),
        path("api/events", stream(lambda asked: LifecycleFeed())),
        path(
            "api/tasks/<int:task>/messages",
            stream(lambda asked: TranscriptFeed(find(Task, asked["task"])), b"text/event-stream"),
        ),
    ]
