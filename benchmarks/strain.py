"""Far more output than real agents give."""

import re
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from benchmarks.pages import SWITCH, paint
from benchmarks.stage import Figure, Stage, p99
from tasks.models import Message, Turn

_TYPE = """async () => {
    const began = performance.now();
    document.querySelector(".composer textarea").focus();
    document.execCommand("insertText", false, "a");
    await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    return performance.now() - began;
}"""


def flood(stage: Stage) -> Iterator[Figure]:
    """20 agents at 100 events a second for two minutes, with three viewers and a backup."""
    project = stage.project("flood")
    tasks = [project.start("@stream 500 10\n@think Next\n" * 100) for _ in range(20)]

    def watch(task: Any) -> None:
        with stage.instance.stream(f"{task.path}/messages") as events:
            next(body for name, body, _ in events if name == "task" and not body["running"])

    def stop(task: Any) -> float:
        began = time.monotonic()
        task.post("stop")
        while Turn.objects.live().filter(task=task.id).exists():
            time.sleep(0.02)
        return (time.monotonic() - began) * 1000

    with ThreadPoolExecutor() as pool:
        watching, until = pool.map(watch, tasks[:3]), time.monotonic() + 120
        backup = stage.instance.run("backup", stage.folder / "flood.tar.gz")
        assert backup.returncode == 0, backup.stderr
        time.sleep(max(0, until - time.monotonic()))
        stops = list(map(stop, tasks))
        list(watching)
    replies = Message.objects.filter(task__project=project.id, role="assistant")
    blocks = [re.findall(r"\[(\d+) ", text) for text in replies.values_list("text", flat=True)]
    broken = sum(block != [*map(str, range(len(block)))] for block in blocks)
    short = max(0, sum(len(block) < 500 for block in blocks) - len(tasks))  # Stop cuts one each
    yield Figure(f"Replies with a gap, in {sum(map(len, blocks)):,} events", broken + short, "", 0)
    yield Figure("  the slowest Stop meanwhile", max(stops), "ms", 1000)
    yield Figure("  faults logged", stage.instance.errors.read_text().count("Traceback"), "", 0)


def long_output(stage: Stage) -> Iterator[Figure]:
    command = "@run for n in $(seq 8000); do printf 'chunk %s %0200d\\n' $n 0; done\n"
    task = stage.project("output").run(f"{command * 2}@say Over")
    before = stage.megabytes()
    with stage.new_browser() as context:
        url = f"{stage.instance.url}/tasks/{task.id}"
        slowest = max(paint(context.new_page(), url, ".message.assistant") for _ in range(3))
        yield Figure("A task with 16,000 chunks of output, slowest of 3 tabs", slowest, "ms", 2000)
        yield Figure("  memory that the server gained", stage.megabytes() - before, "MB", 20)


def long_watch(stage: Stage) -> Iterator[Figure]:
    """A watched turn of 50,000 events in 1,000 messages, and then 100 switches of task."""
    project = stage.project("watch")
    tasks = [project.run(f"@say Task {number}") for number in range(2)]
    with stage.new_browser() as context:
        page = context.new_page()
        page.goto(f"{stage.instance.url}/tasks/{tasks[0].id}")
        tools = context.new_cdp_session(page)

        def heap() -> float:
            tools.send("HeapProfiler.collectGarbage")
            return float(tools.send("Runtime.getHeapUsage")["usedSize"])

        tasks[0].send("@stream 100 0.1\n@think Next\n" * 500)
        keys = []
        while Turn.objects.live().filter(task=tasks[0].id).exists():
            keys.append(page.evaluate(_TYPE))
            time.sleep(0.2)
        yield Figure("A key press during a turn of 50,000 events, p99", p99(keys), "ms")
        heaps, strays = [], 0
        for count in range(100):
            task = tasks[(count + 1) % 2]
            page.evaluate(SWITCH, [f'[data-task-link="{task.id}"]', f"#messages-{task.id}"])
            strays += page.locator(f'.message:not([data-parent="messages-{task.id}"])').count()
            heaps += [heap()] if count in (49, 99) else []
        yield Figure(
            "  the heap after 100 switches, against after 50", heaps[1] / heaps[0], "x", 1.1
        )
        yield Figure("  messages shown in the wrong task", strays, "", 0)
