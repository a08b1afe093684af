"""Tasks and messages as lines for a terminal."""

import re
import sys

from hosting.client.connection import Json

# An agent's words must not move the cursor, or set the title or the clipboard.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def harmless(text: str) -> str:
    return _CONTROL.sub("", text)


def say(text: str = "", end: str = "\n") -> None:
    print(harmless(text), end=end, flush=True)


def note(text: str) -> None:
    print(harmless(text), file=sys.stderr, flush=True)


def task_line(task: Json) -> str:
    state = next(iter(task["attention"]), "working" if task["running"] else task["status"])
    facts = []
    if change := task["change"]:
        size = f"+{change['additions']} −{change['deletions']}" if change["files"] else "no changes"
        check = change["check"] and f"check {change['check']}"
        facts = [size, check, change["conflicts"] and "conflicts", *change["flags"]]
    about = ", ".join(filter(None, facts))
    return (
        f"{task['id']:>5}  {state.replace('_', ' '):<13} {task['title']}{about and f'  ({about})'}"
    )


def message_text(message: Json) -> str:
    """Empty for what is not worth a line."""
    match message:
        case {"role": "tool" | "setup", "tool": tool}:
            return f"· {tool['title']} {tool['peek']}"
        case {"role": "card", "card": {"questions": questions}}:
            return "\n".join(
                " | ".join([f"? {each['text']}", *(one["label"] for one in each["options"])])
                for each in questions
            )
        case {"role": "card", "card": {"use": use}}:
            return f"? {use['title']} {use['detail']}"
        case {"role": "user", "text": text}:
            return f"> {text}"
        case {"role": "thinking"} | {"subAgent": _}:
            return ""
    return str(message["text"])


class Transcript:
    """Prints the messages after a given one, each as it grows."""

    def __init__(self, after: int) -> None:
        self._after, self._latest = after, 0
        self._printed: dict[int, str] = {}

    def add(self, message: Json) -> None:
        text, before = message_text(message), self._printed.get(message["id"], "")
        if message["id"] <= self._after or text == before or not text.startswith(before):
            return
        if message["id"] != self._latest:
            self.end()
        say(text[len(before) :], end="")
        self._latest, self._printed[message["id"]] = message["id"], text

    def end(self) -> None:
        if self._latest:
            say()
        self._latest = 0
