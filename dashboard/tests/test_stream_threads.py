import asyncio
import threading

from asgiref.testing import ApplicationCommunicator

from dashboard.streams.consumer import StreamConsumer
from dashboard.streams.feed import Feed, Frame


def test_a_stream_that_is_slow_to_render_does_not_hold_up_another(home):
    has_begun, may_finish = threading.Event(), threading.Event()

    class Named(Feed):
        def __init__(self, path):
            self.path = path

        def opening(self):
            if self.path == "/slow":
                has_begun.set()
                may_finish.wait(30)
            return [Frame("opened", self.path)]

        def frames(self, batch):
            return []

    async def connect(path):
        scope = {"type": "http", "method": "GET", "path": path, "headers": []}
        consumer = StreamConsumer.as_asgi(make_feed=lambda asked: Named(path))
        stream = ApplicationCommunicator(consumer, scope | {"url_route": {"kwargs": {}}})
        await stream.send_input({"type": "http.request"})
        return stream

    async def opening_of(stream):
        await stream.receive_output(20)  # the headers
        return (await stream.receive_output(20))["body"]

    async def both():
        slow = await connect("/slow")
        await asyncio.to_thread(has_begun.wait, 30)
        try:
            assert b"/quick" in await opening_of(await connect("/quick"))
        finally:
            may_finish.set()
        assert b"/slow" in await opening_of(slow)

    asyncio.run(both())
