"""How a checkout's owner hears of it. `hosting/hooks.py` fills these lists."""

from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from worktrees.models import Checkout, Notice

# In the transaction that changes a checkout's row, or that reports a change to its files.
ON_CHANGE: "list[Callable[[Checkout], None]]" = []

# Each passes a sentence about the checkout on to the person.
ON_NOTICE: "list[Callable[[Checkout, Notice], None]]" = []
