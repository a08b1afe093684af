"""What the sandbox adds, as the difference from a project with full access."""

import time
from collections.abc import Iterator
from functools import partial
from typing import Any

from benchmarks.stage import Figure, Stage, median

_COMMANDS = 10


def sandbox(stage: Stage) -> Iterator[Figure]:
    projects = stage.project("confined"), stage.project("unconfined").loosen(sandbox=False)
    with stage.instance.stream("/api/events") as events:

        def turn(task: Any, script: str) -> float:
            began = time.monotonic()
            task.send(script)
            next(
                each
                for name, each, _ in events
                if name == "turn_ended" and each["taskId"] == task.id
            )
            return (time.monotonic() - began) * 1000

        for agent in ("claude", "codex"):
            tasks = [project.create("@say Hello", agent=agent) for project in projects]
            for task in tasks:
                turn(task, "")
            added = []
            for script in ("@say Hello", "@run true\n" * _COMMANDS):
                inside, outside = (median(partial(turn, task, script)) for task in tasks)
                added.append(inside - outside)
            states = {each["tool"]["state"] for task in tasks for each in task.messages("tool")}
            assert states == {"ok"}, states
            yield Figure(f"The sandbox adds to a turn, {agent}", added[0], "ms", 100)
            yield Figure("  and to each command", (added[1] - added[0]) / _COMMANDS, "ms", 100)
