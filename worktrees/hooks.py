"""How a checkout reports to the app that owns it. `hosting/hooks.py` fills these lists."""

from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from worktrees.models import Checkout, Notice

# Called in a transaction whenever a checkout's row or files have changed.
ON_CHANGE: "list[Callable[[Checkout], None]]" = []

# Called to show the person a notice about a checkout.
ON_NOTICE: "list[Callable[[Checkout, Notice], None]]" = []
