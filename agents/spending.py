"""Tokens and cost, as rows store them and as people read them."""

import operator
from collections.abc import Mapping
from dataclasses import astuple, dataclass
from decimal import Decimal
from typing import Any

from django.db import models
from django.db.models import Count, F, Q, Sum

from agents.events import Spent


@dataclass(frozen=True)
class Total:
    input_tokens: int
    cached_tokens: int
    output_tokens: int
    known_cost: Decimal
    estimated: bool
    unpriced: bool  # whether some of the tokens have no known price

    def __add__(self, other: "Total") -> "Total":
        *counts, estimated, unpriced = map(operator.add, astuple(self), astuple(other))
        return Total(counts[0], counts[1], counts[2], counts[3], bool(estimated), bool(unpriced))

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    @property
    def cost(self) -> str:
        if self.unpriced and not self.known_cost:
            return "unknown"
        places = 3 if 0 < self.known_cost < Decimal("0.1") else 2
        amount = f"{'~' * self.estimated}${self.known_cost:,.{places}f}"
        return f"{amount} + unknown" if self.unpriced else amount


def amount_field(help_text: str = "") -> "models.DecimalField[Any, Decimal | None]":
    """For a budget in US dollars, or none."""
    return models.DecimalField(
        max_digits=14, decimal_places=6, null=True, blank=True, help_text=help_text
    )


class Spending(models.Model):
    input_tokens = models.PositiveBigIntegerField(default=0, help_text="Cached ones included.")
    cached_tokens = models.PositiveBigIntegerField(default=0)
    output_tokens = models.PositiveBigIntegerField(default=0)
    cost = models.DecimalField(max_digits=14, decimal_places=6, default=0, help_text="US dollars.")
    cost_is_estimated = models.BooleanField(default=False)
    cost_is_incomplete = models.BooleanField(default=False, help_text="A price was not known.")

    class Meta:
        abstract = True

    @property
    def total(self) -> Total:
        counts = (self.input_tokens, self.cached_tokens, self.output_tokens)
        return Total(*counts, self.cost, self.cost_is_estimated, self.cost_is_incomplete)


def add(rows: models.QuerySet[Any], spent: Spent) -> None:
    rows.update(
        input_tokens=F("input_tokens") + spent.input_tokens,
        cached_tokens=F("cached_tokens") + spent.cached_tokens,
        output_tokens=F("output_tokens") + spent.output_tokens,
        cost=F("cost") + (spent.cost or 0),
        **({"cost_is_estimated": True} if spent.estimated else {}),
        **({"cost_is_incomplete": True} if spent.cost is None else {}),
    )


SUMS: dict[str, Any] = {
    "inputs": Sum("input_tokens", default=0),
    "cached": Sum("cached_tokens", default=0),
    "outputs": Sum("output_tokens", default=0),
    "known": Sum("cost", default=Decimal(0)),
    "estimates": Count("pk", filter=Q(cost_is_estimated=True)),
    "gaps": Count("pk", filter=Q(cost_is_incomplete=True)),
}


def from_sums(sums: Mapping[str, Any]) -> Total:
    counts = (sums["inputs"], sums["cached"], sums["outputs"])
    return Total(*counts, sums["known"], bool(sums["estimates"]), bool(sums["gaps"]))


def total(rows: models.QuerySet[Any]) -> Total:
    return from_sums(rows.aggregate(**SUMS))
