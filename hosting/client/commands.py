"""What each command of the shell client does. Each returns its exit status."""

import json
import subprocess
import sys
import time
from argparse import Namespace
from pathlib import Path

from hosting.client import display
from hosting.client.connection import Connection, Json
from hosting.client.following import Exit, follow
from orchestrator.core.errors import BadInput, Refusal


def _print(asked: Namespace, answer: object, *lines: str) -> Exit:
    if asked.json:
        print(json.dumps(answer, indent=2))
    elif lines:
        display.say("\n".join(lines))
    return Exit.DONE


def _text(asked: Namespace) -> str:
    if asked.text not in ([], ["-"]):
        return " ".join(asked.text)
    if sys.stdin.isatty() and not asked.text:
        return ""
    return sys.stdin.buffer.read().decode("utf-8-sig", "replace")


def _project(server: Connection, named: str | None) -> Json | None:
    """The project that has this folder, or whose task's worktree does, or that has this name."""
    projects, folder = server.get("projects")["projects"], Path(named or ".").expanduser().resolve()
    command = ["git", "-C", str(folder), "rev-parse", "--path-format=absolute", "--git-common-dir"]
    by_path = {Path(each["path"]): each for each in projects}
    if found := next((each for each in projects if each["name"] == named), None):
        return dict(found)
    if not folder.is_dir():
        return None
    if found := next(filter(None, map(by_path.get, (folder, *folder.parents))), None):
        return dict(found)
    shared = subprocess.run(command, capture_output=True, text=True).stdout.strip()
    return by_path.get(Path(shared).parent)


def _require_project(server: Connection, named: str | None) -> Json:
    if found := _project(server, named):
        return found
    message = f"{named or Path.cwd()} is in no project. Add it at {server.url}, or give --project."
    raise Refusal("no_project", message)


def run(server: Connection, asked: Namespace) -> Exit:
    if not (text := _text(asked)).strip():
        raise BadInput("no_text", "Give the prompt as an argument, or on standard input.")
    task = server.post(
        f"projects/{_require_project(server, asked.project)['id']}/tasks",
        description=text,
        agent=asked.agent,
        model=asked.model,
        permissionMode=asked.mode,
        budgetUsd=asked.budget,
    )
    return _after(server, asked, server.post(f"tasks/{task['id']}/messages"), 0)


def _after(server: Connection, asked: Namespace, task: Json, last_message: int) -> Exit:
    if not asked.wait:
        return _print(asked, task, display.task_line(task))
    transcript = display.Transcript(last_message)
    try:
        status = follow(server, task["id"], (lambda _: None) if asked.json else transcript.add)
    except KeyboardInterrupt:
        display.note(f"\nTask {task['id']} goes on. `orchestrator stop {task['id']}` stops it.")
        raise
    if not asked.json:  # the stream may be a moment behind
        for message in _messages(server, task["id"]):
            transcript.add(message)
        transcript.end()
    task = server.get(f"tasks/{task['id']}")
    _print(asked, task, display.task_line(task))
    return status


def _messages(server: Connection, task_id: int) -> list[Json]:
    return list(server.get(f"tasks/{task_id}/messages")["messages"])


def _last_message(server: Connection, asked: Namespace) -> int:
    return max((each["id"] for each in _messages(server, asked.task)), default=0)


def send(server: Connection, asked: Namespace) -> Exit:
    last = _last_message(server, asked)
    return _after(
        server, asked, server.post(f"tasks/{asked.task}/messages", text=_text(asked)), last
    )


def answer(server: Connection, asked: Namespace) -> Exit:
    last = _last_message(server, asked)
    return _after(server, asked, server.post(f"tasks/{asked.task}/answer", text=_text(asked)), last)


def wait(server: Connection, asked: Namespace) -> Exit:
    asked.wait = True
    return _after(server, asked, {"id": asked.task}, _last_message(server, asked) - 1)


def stop(server: Connection, asked: Namespace) -> Exit:
    task = server.post(f"tasks/{asked.task}/stop")
    while task["running"]:
        time.sleep(0.1)
        task = server.get(f"tasks/{asked.task}")
    return _print(asked, task, display.task_line(task))


def ls(server: Connection, asked: Namespace) -> Exit:
    one = _require_project(server, asked.project) if asked.project else _project(server, None)
    tasks: list[Json] = []
    for project in [one] if one else server.get("projects")["projects"]:
        path = f"projects/{project['id']}/tasks?open={str(not asked.all).lower()}"
        tasks += (page := server.get(path))["tasks"]
        while page["before"]:
            tasks += (page := server.get(f"{path}&before={page['before']}"))["tasks"]
    tasks.sort(key=lambda task: task["id"])
    return _print(asked, {"tasks": tasks}, *map(display.task_line, tasks))


def inbox(server: Connection, asked: Namespace) -> Exit:
    needs = server.get("attention")
    tasks = [] if asked.json else [server.get(f"tasks/{each['taskId']}") for each in needs["items"]]
    return _print(asked, needs, "\n".join(map(display.task_line, tasks)) or "Nothing needs you.")


def show(server: Connection, asked: Namespace) -> Exit:
    task = server.get(f"tasks/{asked.task}")
    said = [] if asked.json else map(display.message_text, _messages(server, asked.task))
    head = (display.task_line(task), f"       {server.url}/tasks/{asked.task}", "")
    return _print(asked, task, *head, "\n".join(filter(None, said)) or task["description"])


def diff(server: Connection, asked: Namespace) -> Exit:
    if asked.json:
        return _print(asked, server.get(f"tasks/{asked.task}/diff"))
    patch = server.read(f"tasks/{asked.task}/patch")
    if sys.stdout.isatty():
        display.say(patch.decode(errors="replace"), end="")
    else:  # exactly, for `git apply`
        sys.stdout.buffer.write(patch)
    return Exit.DONE


def land(server: Connection, asked: Namespace) -> Exit:
    path, shown = f"tasks/{asked.task}", {"tree": asked.tree, "message": asked.message}
    project = server.get(f"projects/{server.get(path)['projectId']}")
    if project["landsBy"] == "pull_request":
        task = server.post(f"{path}/pull-request", **shown)
        return _print(asked, task, server.get(f"{path}/pull-request")["pullRequest"]["url"])
    if project["checkCommand"]:
        entry = server.post(f"{path}/land", **shown)
        while entry["state"] == "queued":
            time.sleep(0.2)
            entry = server.get(f"landing-queue/{entry['id']}")
        if entry["state"] != "landed":
            failure = entry["failure"] or {"code": "removed", "message": "It left the queue."}
            raise Refusal(failure["code"], failure["message"])
    else:
        server.post(f"{path}/merge", **shown)
    task = server.get(path)
    return _print(asked, task, f"Task {asked.task} has landed on {task['baseBranch']}.")
