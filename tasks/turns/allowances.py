"""Lets work that a budget has paused go on."""

from decimal import ROUND_UP, Decimal

from agents.spending import Total
from orchestrator.core import db
from orchestrator.core.errors import Refusal
from tasks import budgets
from tasks.models import BEGUN_STATUSES, Task
from tasks.turns import lifecycle


def allow_more(task: Task, amount_usd: Decimal) -> None:
    """Raise each budget that holds the task, and resume all that those budgets had paused."""
    with db.write(durable=True):
        if not ((last := task.turns.last()) and last.is_paused):
            raise Refusal("not_paused", "No budget has paused this task.")
        held = [
            each for each in budgets.all_of(task) if each.is_reached or each.code == last.failure
        ]
        for budget in held:
            budget.set_limit(max(budget.limit, _plus(budget.spent, amount_usd)))
        others: list[Task] = []
        if last.failure not in [each.code for each in held]:
            # That budget is gone, and the amount must still be a limit.
            task.update(budget_usd=_plus(budgets.spent_on(task), amount_usd))
        elif last.failure != budgets.OF_TASK:
            begun = Task.objects.filter(status__in=BEGUN_STATUSES).with_activity()
            others = [each for each in begun if each.turn_failure == last.failure]
        for each in dict.fromkeys([task, *others]):
            if not each.turns.live().exists():
                lifecycle.begin(each)


def _plus(spent: Total, amount: Decimal) -> Decimal:
    return (spent.known_cost + amount).quantize(budgets.CENT, ROUND_UP)
