"""Works out from a request's history which part of the script is due. The server keeps no state."""

import json
import re
import time
import uuid
from dataclasses import dataclass

from agents.drivers.demo import script
from agents.drivers.demo.script import Directive

CALLS = ("run", "write", "tool", "ask", "todo")
NOT_TYPED = re.compile(r"|\[Image[: ].*|</?image\b.*|Tool loaded\.")  # the CLIs' own user text
CALL_ID = re.compile(r"(?:toolu|call)_(step|find)(\d+)_")  # progress travels in the call ids


@dataclass(frozen=True)
class Step:
    number: int
    directives: list[Directive]
    searched: bool = False  # whether its tool, being deferred, has just been searched for

    def find(self, *verbs):
        return next((each for each in self.directives if each.verb in verbs), None)

    def text(self):
        """The step's text piece by piece, pausing where the script says."""
        gap = ""
        for directive in [] if self.searched else self.directives:
            for piece in () if directive.verb == "think" else directive.pieces():
                if isinstance(piece, str):
                    yield gap + piece
                    gap = ""
                else:
                    time.sleep(piece)
            if directive.verb == "say":
                gap = "\n"


def next_step(history, spell_plan):
    """`spell_plan` gives the directives that @plan comes to, which differ between the CLIs."""
    prompt, number, searched, answered = "", 0, False, False
    for item in history:
        answered |= item.get("role") == "assistant"
        for block in [item, *blocks(item.get("content"))]:
            text = script.unquoted(block.get("text", ""))
            if item.get("role") == "user" and not NOT_TYPED.fullmatch(text.strip()):
                prompt, number, searched, answered = text, 0, False, False
            elif "encrypted_content" in block and "NEW_TASK" in str(item):  # for a sub-agent
                prompt, number, searched, answered = block["encrypted_content"], 0, False, False
            elif call := CALL_ID.match(block.get("call_id") or block.get("id") or ""):
                searched, answered = call[1] == "find", False
                number = int(call[2]) + (not searched)
    steps = [[]]
    for written in script.parse("" if answered else prompt):
        for directive in spell_plan(written.rest) if written.verb == "plan" else [written]:
            steps[-1].append(directive)
            if directive.verb in CALLS:
                steps.append([])
    if not any(each.verb in ("say", "stream") for each in steps[-1]):
        steps[-1].append(Directive("say", "Done."))
    return Step(number, steps[min(number, len(steps) - 1)], searched)


def blocks(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content or []


def asked(directive):
    question, options = directive.question()
    choices = [{"label": option, "description": ""} for option in options]
    return {"question": question, "header": "Question", "options": choices}


def ending_with(name, offered):
    return min((full for full in offered if full.endswith(name)), key=len, default=None)


def new_id(prefix):
    return f"{prefix}_{uuid.uuid4().hex[:20]}"


def tokens(value):
    return len(json.dumps(value)) // 4 + 1
