from typing import Any, Generic, TypeVar

from django.contrib import admin
from django.db.models import CharField, Model, TextField
from django.http import HttpRequest

from orchestrator.core.models import Credential, Event, PasswordAttempt, Worker

M = TypeVar("M", bound=Model)

_NAMES = {"task": "task__title", "project": "project__name"}

admin.site.site_header = admin.site.site_title = "Orchestrator admin"


class MadeElsewhereAdmin(admin.ModelAdmin[M], Generic[M]):
    """For rows that only an action can make properly."""

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def get_search_fields(self, request: HttpRequest) -> Any:
        """By default, the text that the list shows, and the name of what a row belongs to."""
        shown = [field for field in self.opts.fields if field.name in self.list_display]
        return self.search_fields or [
            "pk__id__iexact" if self.opts.pk.is_relation else "id__iexact",
            *(field.name for field in shown if isinstance(field, CharField | TextField)),
            *(_NAMES[field.name] for field in shown if field.name in _NAMES),
        ]


class HistoryAdmin(MadeElsewhereAdmin[M]):
    """For records of what happened. An edit could only falsify one, and guards rely on them."""

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


class RemovableAdmin(HistoryAdmin[M]):
    """For rows that nothing else relies on."""

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return True


@admin.register(Event)
class EventAdmin(HistoryAdmin[Event]):
    list_display = ["id", "kind", "subject_id", "channel", "created_at"]
    list_filter = ["kind"]


@admin.register(Credential)
class CredentialAdmin(RemovableAdmin[Credential]):
    list_display = ["id", "kind", "name", "created_at"]
    list_filter = ["kind"]


@admin.register(PasswordAttempt)
class PasswordAttemptAdmin(RemovableAdmin[PasswordAttempt]):
    list_display = ["id", "created_at"]


@admin.register(Worker)
class WorkerAdmin(HistoryAdmin[Worker]):
    list_display = ["name", "host", "is_extra", "expires_at", "is_lost"]
