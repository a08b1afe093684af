"""How soon what happens is seen."""

import re
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from benchmarks.stage import Figure, Stage, median, p99
from tasks.models import Message

# For each piece of streamed text: the time that it holds, and when its frame was painted.
_WATCH_TEXT = r"""() => {
    window.seen = new Map();
    const note = (text) => {
        for (const [piece] of text.matchAll(/\[\d+ [\d.]+\]/g)) {
            if (!seen.has(piece)) seen.set(piece, Date.now());
        }
    };
    const transcript = document.querySelector("#transcript");
    const framed = () => requestAnimationFrame(() => setTimeout(note, 0, transcript.textContent));
    const anything = { subtree: true, childList: true, characterData: true };
    new MutationObserver(framed).observe(transcript, anything);
}"""


def follow_up(stage: Stage) -> Iterator[Figure]:
    task, client = stage.project("follow-up").run(), stage.instance.logged_in()
    post = stage.instance.as_a_browser(client)
    with stage.instance.stream("/api/events") as events, ThreadPoolExecutor() as pool:

        def send() -> float:
            time.sleep(0.5)
            began = time.monotonic()
            sending = pool.submit(post, f"{task.path}/messages", '{"text": "@say More"}')
            next(name for name, *_ in events if name == "turn_started")
            elapsed = time.monotonic() - began
            sending.result().raise_for_status()
            task.settled()
            return elapsed * 1000

        yield Figure("Send a follow-up until its turn starts", median(send, 15), "ms", 100)


def stored_events(stage: Stage) -> Iterator[Figure]:
    """Each thought is a row of its own. Three of the tasks have a viewer."""
    project, gate = stage.project("events"), stage.folder / "open"
    script = f"@run touch started; until [ -e {gate} ]; do sleep 0.2; done\n@sleep 1\n"
    script += "@think Hm\n@sleep 0.05\n" * 300 + "@think Last\n@sleep 3"
    tasks = [project.start(script).wrote("started") for _ in range(20)]

    def watch(task: Any) -> dict[int, float]:
        arrivals = {}
        with stage.instance.stream(f"{task.path}/messages") as events:
            for name, message, _ in events:
                if name == "message" and message["role"] == "thinking":
                    arrivals[message["id"]] = time.time()
                    if message["text"] == "Last":
                        break
        return arrivals

    with ThreadPoolExecutor() as pool:
        watching = pool.map(watch, tasks[:3])
        time.sleep(1)
        gate.touch()
        arrivals = {pk: moment for each in watching for pk, moment in each.items()}
    stored = dict(Message.objects.filter(pk__in=arrivals).values_list("pk", "created_at"))
    delays = [(moment - stored[pk].timestamp()) * 1000 for pk, moment in arrivals.items()]
    for task in tasks:
        task.settled()
    span = (max(stored.values()) - min(stored.values())).total_seconds()
    yield Figure("Stored event to SSE client, p99, with 20 turns", p99(delays), "ms", 30)
    yield Figure("  events a second that each turn reached, of 20", len(delays) / 3 / span, "")


def model_text(stage: Stage) -> Iterator[Figure]:
    project = stage.project("model-text")
    for agent in ("claude", "codex"):
        task = project.run(agent=agent)
        with stage.new_browser() as context:
            page = context.new_page()
            page.goto(f"{stage.instance.url}/tasks/{task.id}")
            page.evaluate(_WATCH_TEXT)
            task.send("@sleep 2\n@stream 400 25\n@sleep 1")
            page.wait_for_function("() => seen.size >= 400", polling=1000)
            delays = [
                painted - float(re.findall(r"[\d.]+", piece)[1]) * 1000
                for piece, painted in page.evaluate("[...seen]")
            ]
        task.settled()
        yield Figure(f"Model text to the screen, p99, {agent}", p99(delays), "ms", 150)
