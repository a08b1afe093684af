"""Where features plug into a task's life. Each app adds to these lists as it loads.

A list that lacks an entry fails open, so a test pins every one of them.
"""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from django.db.models import QuerySet

    from tasks.attention.items import Item, Settled, Wait
    from tasks.guards import Passage
    from tasks.models import Landing, Task, Turn
    from tasks.panes import Pane
    from tasks.places import Place

# What the tasks of a queryset need of the person, and what they wait for. Each source makes a
# fixed number of queries.
ATTENTION: "list[Callable[[QuerySet[Task]], Iterable[Item | Settled]]]" = []
WAITS: "list[Callable[[QuerySet[Task]], Iterable[Wait]]]" = []

# A paragraph of the agent's instructions, or nothing.
PROMPT_SECTIONS: "list[Callable[[Task], str]]" = []

# In the transaction that settles a turn, before any next one begins.
AFTER_TURN: "list[Callable[[Turn], None]]" = []

# Each refuses a step that the task may not take. See `tasks.guards`.
GUARDS: "list[Callable[[Passage], None]]" = []

# In the transaction that records the intent to take a step, once the guards have let it.
INTENTS: "list[Callable[[Passage], None]]" = []

# The ids of tasks that keep blocking their dependents though they have ended.
HOLDS: "list[Callable[[], QuerySet[Any, Any]]]" = []

# Each refuses the very commit that is about to land, and the base's tip where that is known.
BEFORE_LANDING: "list[Callable[[Task, str, str | None], None]]" = []

# In the transaction that records a landing, before its task is closed.
AFTER_LANDING: "list[Callable[[Landing], None]]" = []

# Each ends what it runs in a place that is about to go. Outside any transaction.
BEFORE_REMOVAL: "list[Callable[[Place], None]]" = []

# More tabs beside the diff.
PANES: "list[Callable[[Task], Pane]]" = []

# Templates: for a task's menu, above its composer, for the menu of several chosen tasks, and
# under its merge bar.
MENU_ENTRIES: list[str] = []
BANNERS: list[str] = []
WAYS_TO_START: list[str] = []
ABOVE_THE_DIFF: list[str] = []

# In the worker, soon after any commit. Long work goes to a thread of its own.
DUTIES: list[Callable[[], None]] = []
