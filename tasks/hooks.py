"""Where higher apps take part in a task's life. `hosting/hooks.py` fills these lists."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from django.db.models import QuerySet

    from tasks.attention import Item, Suppression, Wait
    from tasks.guards import Attempt
    from tasks.models import Task, Turn
    from tasks.panes import Pane
    from tasks.places import Place

# What the tasks of a queryset need of the person, and what they wait for. Each source makes a
# fixed number of queries.
ATTENTION: "list[Callable[[QuerySet[Task]], Iterable[Item | Suppression]]]" = []
WAITS: "list[Callable[[QuerySet[Task]], Iterable[Wait]]]" = []

# A paragraph of the agent's instructions, or nothing.
PROMPT_SECTIONS: "list[Callable[[Task], str]]" = []

# In the transaction that settles a turn, before any next one begins.
AFTER_TURN: "list[Callable[[Turn], None]]" = []

# What a waiting turn may have to wait for: its name, and the ids of the tasks that it holds up.
TURN_HOLDS: "list[tuple[str, Callable[[], Iterable[int]]]]" = []

# After a sync or a rewind has changed the task's files.
AFTER_FILES_CHANGE: "list[Callable[[Task], None]]" = []

# The four stages of an operation: see `tasks.guards`. Only the last runs in its transaction.
RECONCILE: "list[Callable[[Task], None]]" = []
GUARDS: "list[Callable[[Attempt], None]]" = []
BEFORE_OPERATION: "list[Callable[[Attempt], None]]" = []
ON_OPERATION: "list[Callable[[Attempt], None]]" = []

# The ids of tasks that keep blocking their dependents though they have ended.
STILL_BLOCKING: "list[Callable[[], QuerySet[Any, Any]]]" = []

# Each ends what it runs in a place that is about to go. Outside any transaction.
BEFORE_REMOVAL: "list[Callable[[Place], None]]" = []

# More tabs beside the diff.
PANES: "list[Callable[[Task], Pane]]" = []

# Templates: for a task's menu, above its composer, and for the menu of several chosen tasks.
MENU_ENTRIES: list[str] = []
BANNERS: list[str] = []
WAYS_TO_START: list[str] = []
