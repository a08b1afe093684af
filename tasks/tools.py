"""What the agents' tools share."""

from agents.tools import Call
from tasks.models import Turn


def turn_of(call: Call) -> Turn:
    return Turn.objects.select_related("task__project").get(pk=call.caller)
