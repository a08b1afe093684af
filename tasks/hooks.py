"""Where higher apps take part in a task's life. `hosting/hooks.py` fills these lists."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from django.db.models import QuerySet

    from tasks.attention import Item, Suppression, Wait
    from tasks.budgets import Budget
    from tasks.guards import Attempt
    from tasks.models import Task, Turn
    from tasks.panes import Pane
    from tasks.places import Place

# Sources of the needs and waits of a queryset's tasks. Each source makes a fixed number of
# queries.
ATTENTION: "list[Callable[[QuerySet[Task]], Iterable[Item | Suppression]]]" = []
WAITS: "list[Callable[[QuerySet[Task]], Iterable[Wait]]]" = []

# Each returns a paragraph for the agent's instructions, or an empty string.
PROMPT_SECTIONS: "list[Callable[[Task], str]]" = []

# Called in the transaction that ends a turn, before the next turn begins.
AFTER_TURN: "list[Callable[[Turn], None]]" = []

# Reasons to delay a waiting turn: a description, and a function that gives the affected task ids.
TURN_HOLDS: "list[tuple[str, Callable[[], Iterable[int]]]]" = []

# Each gives a budget that the task is held to, if there is one.
BUDGETS: "list[Callable[[Task], Budget | None]]" = []

# Called after a sync or a rewind has changed the task's files.
AFTER_FILES_CHANGE: "list[Callable[[Task], None]]" = []

# The four stages of an operation: see `tasks.guards`. ON_OPERATION runs in its transaction, and
# GUARDS run both before the transaction and in it.
RECONCILE: "list[Callable[[Task], None]]" = []
GUARDS: "list[Callable[[Attempt], None]]" = []
BEFORE_OPERATION: "list[Callable[[Attempt], None]]" = []
ON_OPERATION: "list[Callable[[Attempt], None]]" = []

# Each returns the ids of closed tasks that still block their dependents.
STILL_BLOCKING: "list[Callable[[], QuerySet[Any, Any]]]" = []

# Each ends its processes in a place that is about to be removed. Called outside any transaction.
BEFORE_REMOVAL: "list[Callable[[Place], None]]" = []

# Each returns an extra tab to show beside the diff.
PANES: "list[Callable[[Task], Pane]]" = []

# Templates: for a task's menu, above its composer, and for the menu of several chosen tasks.
MENU_ENTRIES: list[str] = []
BANNERS: list[str] = []
WAYS_TO_START: list[str] = []
