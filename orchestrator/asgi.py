"""Static files and streams are served without a thread of Django's. All else goes to Django."""

from typing import Any

from django.conf import settings
from django.contrib.staticfiles import finders
from django.core.asgi import get_asgi_application
from servestatic import ServeStaticASGI

django_application = get_asgi_application()

from orchestrator.core import gate  # noqa: E402
from orchestrator.site.streams import routing  # noqa: E402
from orchestrator.site.streams.consumer import StreamConsumer  # noqa: E402

stream_application = gate.guard(StreamConsumer.as_asgi())


async def dispatch(scope: gate.Scope, receive: Any, send: Any) -> None:
    if scope["type"] != "http":
        await send({"type": "websocket.close"})
    elif routing.is_stream(scope):
        await stream_application(scope, receive, send)
    else:
        await django_application(scope, receive, send)


# The URL's prefix changes with the files, so browsers may keep them for good.
application = ServeStaticASGI(dispatch, max_age=365 * 24 * 3600, allow_all_origins=False)
for finder in finders.get_finders():
    for storage in finder.storages.values():  # type: ignore[attr-defined]
        application.add_files(storage.location, settings.STATIC_URL)
