from typing import TypeVar

from django.db.models import Model, QuerySet

from orchestrator.core.errors import NotFound

M = TypeVar("M", bound=Model)


def find(among: type[M] | QuerySet[M], pk: int) -> M:
    rows = among if isinstance(among, QuerySet) else among._default_manager.all()
    if (row := rows.filter(pk=pk).first()) is None:
        raise NotFound("not_found", f"There is no {rows.model._meta.verbose_name} {pk}.")
    return row
