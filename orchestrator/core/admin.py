from typing import Any, Generic, TypeVar

from django.contrib import admin
from django.db.models import Model
from django.http import HttpRequest

from orchestrator.core.models import Credential, Event, PasswordAttempt, Worker

M = TypeVar("M", bound=Model)

admin.site.site_header = admin.site.site_title = "Orchestrator admin"


class MadeElsewhereAdmin(admin.ModelAdmin[M], Generic[M]):
    """For rows that only an action can make properly."""

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False


class HistoryAdmin(MadeElsewhereAdmin[M]):
    """For records of what happened, which an edit could only falsify."""

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


class PermanentAdmin(HistoryAdmin[M]):
    """For records that a guard relies on, so that deleting one would let something through."""

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


@admin.register(Event)
class EventAdmin(HistoryAdmin[Event]):
    list_display = ["id", "kind", "subject_id", "channel", "created_at"]
    list_filter = ["kind"]


@admin.register(Credential)
class CredentialAdmin(HistoryAdmin[Credential]):
    list_display = ["id", "kind", "name", "created_at"]
    list_filter = ["kind"]


@admin.register(PasswordAttempt)
class PasswordAttemptAdmin(HistoryAdmin[PasswordAttempt]):
    list_display = ["id", "created_at"]


@admin.register(Worker)
class WorkerAdmin(PermanentAdmin[Worker]):
    list_display = ["name", "host", "is_extra", "expires_at", "is_lost"]
