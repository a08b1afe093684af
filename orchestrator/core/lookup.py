from typing import TypeVar

from django.db.models import Model, QuerySet

from orchestrator.core.errors import NotFound

M = TypeVar("M", bound=Model)

LARGEST_ID = 2**62  # a larger one could overflow the database's integers


def find(among: type[M] | QuerySet[M], pk: int) -> M:
    rows = among if isinstance(among, QuerySet) else among._default_manager.all()
    # Drop the ordering, which takes Django longer to compile than the query takes to run.
    if pk > LARGEST_ID or (row := next(iter(rows.filter(pk=pk).order_by()), None)) is None:
        raise NotFound("not_found", f"There is no {rows.model._meta.verbose_name} {pk}.")
    return row
