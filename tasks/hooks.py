"""Where features plug into a task's life. Each app adds to these lists as it loads.

A list that lacks an entry fails open, so a test pins every one of them.
"""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from django.db.models import QuerySet

    from tasks.attention.items import Item, Wait
    from tasks.models import Task, Turn

# What the tasks of a queryset need of the person, and what they wait for. Each source makes a
# fixed number of queries.
ATTENTION: "list[Callable[[QuerySet[Task]], Iterable[Item]]]" = []
WAITS: "list[Callable[[QuerySet[Task]], Iterable[Wait]]]" = []

# A paragraph of the agent's instructions, or nothing.
PROMPT_SECTIONS: "list[Callable[[Task], str]]" = []

# In the transaction that settles a turn, before any next one begins.
AFTER_TURN: "list[Callable[[Turn], None]]" = []

# In the worker, soon after any commit. Long work goes to a thread of its own.
DUTIES: list[Callable[[], None]] = []
