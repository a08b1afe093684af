import time
from collections.abc import Iterator

from benchmarks.stage import Figure, Stage, median

_IDLE_SECONDS = 20


def start(stage: Stage) -> Iterator[Figure]:
    def restart() -> float:
        stage.instance.stop()
        began = time.monotonic()
        stage.instance.start().logged_in().get("/", follow_redirects=True).raise_for_status()
        return (time.monotonic() - began) * 1000

    yield Figure("Start to first page", median(restart), "ms", 2000)


def idle(stage: Stage) -> Iterator[Figure]:
    """With a project's page open, before the first turn."""

    def busy_seconds() -> float:
        return sum(sum(each.cpu_times()[:2]) for each in stage.processes())

    with stage.new_browser() as context:
        page = context.new_page()
        page.goto(f"{stage.instance.url}/projects/{stage.project('idle').id}")
        page.wait_for_timeout(10_000)
        before = busy_seconds()
        page.wait_for_timeout(_IDLE_SECONDS * 1000)
        load = (busy_seconds() - before) / _IDLE_SECONDS * 100
        yield Figure("Idle memory, the RSS of all processes", stage.megabytes(), "MB")
        yield Figure("  share of a core", load, "%", 3)
