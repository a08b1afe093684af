"""Building a query takes Django far longer than running it, and most of ours find nothing."""

from collections.abc import Callable
from functools import cache, wraps
from typing import Any, ParamSpec, TypeVar, cast

from django.db import connection
from django.db.models import QuerySet
from django.db.models.expressions import RawSQL

P = ParamSpec("P")
R = TypeVar("R")


def any_of(rows: QuerySet[Any]) -> Callable[[], bool]:
    """Like `rows.exists`, but compiled once, so `rows` may not depend on the time."""
    compiled = cache(rows.order_by().values("pk")[:1].query.sql_with_params)

    def exists() -> bool:
        with connection.cursor() as cursor:
            cursor.execute(*compiled())
            return cursor.fetchone() is not None

    return exists


def ids_of(rows: QuerySet[Any]) -> RawSQL:
    """A subquery for `__in`, compiled here and not at each use. Worth keeping, if it is long."""
    return RawSQL(*rows.order_by().values("pk").query.sql_with_params())


def only_if_any(rows: QuerySet[Any]) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Skips the function while there are no such rows; what it would yield is then nothing."""
    is_needed = any_of(rows)

    def decorate(function: Callable[P, R]) -> Callable[P, R]:
        @wraps(function)
        def guarded(*arguments: P.args, **options: P.kwargs) -> R:
            return function(*arguments, **options) if is_needed() else cast(R, iter(()))

        return guarded

    return decorate
