"""Twenty tasks at once, with viewers, a backup and SIGKILLs. Exits with 1 if anything is amiss.

Its one argument is how many minutes it lasts. The kills end early, so that memory can level off.
"""

import random
import re
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

import httpx
import psutil

from benchmarks import stage
from benchmarks.stage import Figure, Stage

_AGENTS = ["claude", "codex"] * 2 + ["demo"] * 16
_THOUGHTS = 10
_KILLS_END_AT = 0.6


def _persistently(request: Callable[[], Any]) -> Any:
    """As a page does, when the web process dies under its request."""
    for _ in range(20):
        with suppress(httpx.TransportError):
            return request()
    return request()


class Talker:
    """Sends numbered messages in pairs, so that each second one waits in the queue."""

    def __init__(self, task: Any) -> None:
        self.task, self.sent = task, 0

    def talk(self, until: float) -> None:
        while time.monotonic() < until:
            for _ in range(2):
                _persistently(self._send_next)
                self.sent += 1
            self._see_through()

    def _send_next(self) -> None:
        thoughts = "".join(f"@think {self.sent}.{n}\n@sleep 0.5\n" for n in range(_THOUGHTS))
        script = f"Message {self.sent}\n{thoughts}@run date >> log\n@stream 100 50"
        self.task.send(script, idempotencyKey=str(self.sent))

    def _see_through(self) -> None:
        while True:
            time.sleep(3)
            now = _persistently(lambda: self.task.api.call("GET", self.task.path))
            if not now["running"] and not now["queued"]:
                return
            if not now["running"]:  # after two interruptions in a row, it waits for a person
                with suppress(httpx.TransportError):
                    self.task.api.request("POST", f"{self.task.path}/queue/resume")

    def faults(self) -> Iterator[str]:
        from tasks.models import Message, Turn

        stored = Message.objects.filter(task=self.task.id)
        said = "\n".join(stored.filter(role="user").values_list("text", flat=True))
        if (numbers := re.findall(r"^Message (\d+)", said, re.M)) != [*map(str, range(self.sent))]:
            yield f"Task {self.task.id} was sent {self.sent} messages, and has {numbers}."
        for turn in Turn.objects.filter(task=self.task.id, number__gt=1).exclude(
            state="interrupted"
        ):
            text = " ".join(turn.messages.filter(role="assistant").values_list("text", flat=True))
            pieces = [int(each) for each in re.findall(r"\[(\d+) [\d.]+\]", text)]
            is_whole = pieces == list(range(100)) or (turn.after_interruption and not pieces)
            if turn.state != "ok" or not is_whole:
                yield f"{turn} ended {turn.state} with {len(pieces)} pieces: {turn.last_words}"


class Viewer(threading.Thread):
    """Follows one transcript from its cursor, through every restart."""

    def __init__(self, task: Any) -> None:
        super().__init__(daemon=True)
        self._task, self._cursor = task, dict[str, str]()
        self._seen: dict[int, str] = {}

    def run(self) -> None:
        while True:
            path = f"{self._task.path}/messages"
            with suppress(httpx.HTTPError), self._task.api.stream(path, **self._cursor) as events:
                for name, body, cursor in events:
                    for each in {"snapshot": body.get("messages"), "message": [body]}.get(
                        name
                    ) or ():
                        self._seen[each["id"]] = each["text"]
                    self._cursor |= {"Last-Event-ID": cursor} if cursor else {}
            time.sleep(0.5)

    def faults(self) -> Iterator[str]:
        from tasks.models import Message

        if self._seen != dict(Message.objects.filter(task=self._task.id).values_list("pk", "text")):
            yield f"The viewer of task {self._task.id} did not see what is stored."


def _disturb(ready: Stage, seconds: float) -> Iterator[str]:
    chance, until, kills = random.Random(0), time.monotonic() + seconds, []
    backup = ready.folder / "backup.tar.gz"
    with ThreadPoolExecutor() as pool:
        time.sleep(seconds / 8)
        backing_up = pool.submit(ready.instance.run, "backup", backup)
        while time.monotonic() < until:
            kills.append(victim := chance.choice(["web", "worker"]))
            ready.instance.child(victim).kill()
            time.sleep(min(chance.uniform(15, 45), max(0, until - time.monotonic())))
    print(f"Killed: {', '.join(kills)}", flush=True)
    if (result := backing_up.result()).returncode or result.stderr:
        yield f"The backup said: {result.stderr}"


def _orphans(ready: Stage) -> list[psutil.Process]:
    return [
        each
        for each in psutil.process_iter(["cwd"])
        if str(ready.instance.home) in (each.info["cwd"] or "")
    ]


def soak(ready: Stage, seconds: float) -> Iterator[str]:
    project = ready.project("soak")
    talkers = [Talker(project.run(agent=agent)) for agent in _AGENTS]
    viewers = [Viewer(each.task) for each in (*talkers[:2], talkers[-1])]
    for viewer in viewers:
        viewer.start()
    until, memory = time.monotonic() + seconds, []
    with ThreadPoolExecutor(len(talkers)) as pool:
        talking = [pool.submit(each.talk, until) for each in talkers]
        yield from _disturb(ready, seconds * _KILLS_END_AT)
        for _ in range(8):
            time.sleep(seconds * (1 - _KILLS_END_AT) / 8)
            memory.append(ready.megabytes())
        for each in talking:
            each.result()
    time.sleep(2)
    print(f"{sum(each.sent for each in talkers)} messages were sent.")
    print("Memory after the last kill, in MB:", *map(round, memory))
    print(growth := Figure("Growth over the last half of that", memory[-1] / memory[3], "x", 1.1))
    if growth.is_missed:
        yield "Memory did not level off."
    yield from (fault for each in talkers for fault in each.faults())
    yield from (fault for each in viewers for fault in each.faults())
    yield from (f"{each} was left running." for each in _orphans(ready))
    logged = ready.instance.errors.read_text().splitlines()
    yield from (f"Logged: {line}" for line in logged if "Restarting it" not in line)


if __name__ == "__main__":
    with stage.set_up() as ready:
        faults = list(soak(ready, 60 * float([*sys.argv[1:], "10"][0])))
    print(*faults[:100] or ["Nothing was lost, doubled, reordered or left running."], sep="\n")
    sys.exit(bool(faults))
