"""Small texts that are costly to render, and huge files, while another task's stream is watched."""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any

import psutil
from django.urls import reverse

from benchmarks.stage import Figure, Stage
from tasks import transcript
from tasks.models import Role, Task

_SETTLE_SECONDS = 7  # until spare helper processes have ended
_TABLE = "|a" * 260 + "|\n" + "|-" * 260 + "|\n" + "|b\n" * 250 + "\n"
_COMMENTS = "```js\n" + "/* a\n" * 18_000 + "```\n"
REPLIES = {
    "20 padded tables, 36 kB": [_TABLE * 20],
    "90 kB of unclosed comments": [_COMMENTS],
    "a long link used 9,000 times": ["[a]: https://a.invalid/" + "x" * 40_000 + "\n\n[a] " * 9000],
    "emphasis 15,000 deep": ["*a " * 15_000 + "b* " * 15_000],
    "100 kB of open brackets": ["![[" * 33_000],
    "1 MB of list items": ["- a\n" * 250_000],
    "25 replies of unclosed comments": [f"{_COMMENTS}{number}" for number in range(25)],
}


def _rows(count: int, row: str) -> str:
    return "".join(row.format(number) for number in range(count))


# Each is what the base has, and what the task makes of it.
FILES: dict[str, Callable[[], tuple[str, str]]] = {
    "new.csv, 11 MB": lambda: ("", _rows(900_000, "{},a,bc\n")),
    "changed.csv, 11 MB": lambda: (_rows(200_000, "{:050},a\n"), _rows(200_000, "{:050},b\n")),
    "new.log, 200 MB": lambda: ("", _rows(20_000, "{:099}\n") * 100),
    "line.json, 20 MB in one line": lambda: ("", "[1]," * 5_000_000),
    "comments.js, 90 kB unclosed": lambda: ("", "/* a\n" * 18_000),
    "words.txt, 250 lines of like words": lambda: (
        ("a " * 199 + "\n") * 250,
        ("a b " * 99 + "\n") * 250,
    ),
}


def costly_replies(stage: Stage) -> Iterator[Figure]:
    project, browser = stage.project("replies"), stage.instance.logged_in()
    with _measured(stage, project) as totals:
        for name, texts in REPLIES.items():
            task = project.run("@say Ready")
            with browser.stream("GET", f"/stream?task={task.id}"):  # it renders them too
                for text in texts:
                    transcript.add(Task.objects.get(pk=task.id), Role.ASSISTANT, text)
                yield _answer(browser, f"A page with {name}", f"/tasks/{task.id}")
    yield from totals


def huge_files(stage: Stage) -> Iterator[Figure]:
    project, browser = stage.project("files"), stage.instance.logged_in()
    task, urls = project.run("@say Ready"), {}
    route = reverse("file-lines", args=[task.id])
    for name, make in FILES.items():
        path, blobs = name.partition(",")[0], []
        for content in make():
            (file := stage.folder / "blob").write_text(content)
            blobs.append(task.worktree.git("hash-object", "-w", str(file)) if content else "")
        urls[name] = f"{route}?path={path}&old={blobs[0]}&new={blobs[1]}"
    with _measured(stage, project) as totals:
        for name, url in urls.items():
            yield _answer(browser, f"The first lines of {name}", url)
    yield from totals


def _answer(browser: Any, name: str, url: str) -> Figure:
    began = time.monotonic()
    browser.get(url, timeout=600).raise_for_status()
    return Figure(name, (time.monotonic() - began) * 1000, "ms", 2500)


@contextmanager
def _measured(stage: Stage, project: Any) -> Iterator[list[Figure]]:
    """Yields a list, which has the figures once the block is over."""
    figures: list[Figure] = []
    bystander, over = project.start("@stream 20 50\n@think Next\n" * 900), threading.Event()

    def longest_silence() -> float:
        longest, heard_at = 0.0, 0.0
        with stage.instance.logged_in().stream("GET", f"/stream?task={bystander.id}") as events:
            for _ in (line for line in events.iter_lines() if line == "event: patch"):
                longest = max(longest, time.monotonic() - heard_at) if heard_at else 0
                heard_at = time.monotonic()
                if over.is_set():
                    break
        return longest * 1000

    def peak() -> float:
        most = 0
        while not over.wait(0.05):
            with suppress(psutil.Error):
                web = stage.instance.child("web")
                family = [web, *web.children()]
                most = max(most, sum(each.memory_info().rss for each in family))
        return most / 1e6

    with ThreadPoolExecutor() as pool:
        silence = pool.submit(longest_silence)
        time.sleep(2)
        before, highest = stage.megabytes(), pool.submit(peak)
        try:
            yield figures
        finally:
            over.set()
    bystander.post("stop").settled()
    time.sleep(_SETTLE_SECONDS)
    figures += [
        Figure("  the longest silence of another task's stream", silence.result(), "ms", 500),
        Figure("  peak memory of the web process and its children", highest.result(), "MB", 500),
        Figure("  memory that the server kept", stage.megabytes() - before, "MB", 50),
    ]
