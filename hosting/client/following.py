"""Follows a task until it has finished, failed or needs the person."""

import time
from collections.abc import Callable, Iterator
from enum import IntEnum
from typing import Any

from hosting.client.connection import Connection, Json, NoServer
from orchestrator.core.errors import Refusal

_RESTART_SECONDS = 15  # the web process may be restarted while turns go on
_FINISHED = ("ready", "finished", "attempts", "chain_review")
_FAILED = ("turn_failure", "check_failure", "base_failing", "landing_failure", "schedule_paused")


class Exit(IntEnum):
    DONE = 0
    FAILED = 1
    USAGE = 2
    NO_SERVER = 3
    NEEDS_YOU = 4


def follow(server: Connection, task_id: int, on_message: Callable[[Json], None]) -> Exit:
    was_idle = False
    for name, data in _events(server, f"tasks/{task_id}/messages"):
        if name == "message":
            on_message(data)
            continue
        for message in data["messages"] if name == "snapshot" else ():
            on_message(message)
        task = server.get(f"tasks/{task_id}")
        need = next(iter(task["attention"]), "")
        if need in ("question", "permission"):
            return Exit.NEEDS_YOU
        is_idle = not (_is_under_way(task) or _is_in_line(server, task))
        # With no need, it may be between its turn and its check, so let a quiet moment pass.
        is_over = need or task["status"] in ("done", "cancelled") or (was_idle and name == "ping")
        if is_idle and is_over:
            return _ending(server, task, need)
        was_idle = is_idle
    raise AssertionError("A stream is opened again when it ends.")


def _is_under_way(task: Json) -> bool:
    is_planned = task["status"] == "not_started" and (task["autoStart"] or task["startAt"])
    is_checked = (task["change"] or {}).get("check") == "running"
    return bool(task["running"] or task["resumeAt"] or is_checked or is_planned)


def _is_in_line(server: Connection, task: Json) -> bool:
    if task["status"] != "not_started":
        return False
    try:
        shift = server.get("night-shift")
    except Refusal:  # there is none
        return False
    return not shift["endedAt"] and task["id"] in shift["notReached"]


def _ending(server: Connection, task: Json, need: str) -> Exit:
    if need:
        return (
            Exit.DONE if need in _FINISHED else Exit.FAILED if need in _FAILED else Exit.NEEDS_YOU
        )
    turns = server.get(f"tasks/{task['id']}/turns")["turns"]
    is_done = task["status"] == "done" or (turns and turns[-1]["outcome"] == "ok")
    return Exit.DONE if is_done and task["status"] != "cancelled" else Exit.FAILED


def _events(server: Connection, path: str) -> Iterator[tuple[str, Any]]:
    heard_at = 0.0
    while True:
        try:
            for event in server.events(path):
                heard_at = time.monotonic()
                yield event
        except NoServer:
            if not heard_at or time.monotonic() > heard_at + _RESTART_SECONDS:
                raise
        time.sleep(0.5)
