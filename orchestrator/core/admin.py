from typing import Any, Generic, TypeVar

from django import forms
from django.contrib import admin
from django.contrib.auth import admin as _  # noqa: F401 - registers what is unregistered below
from django.contrib.auth.models import Group, User
from django.db.models import CharField, Model, TextField
from django.http import HttpRequest, HttpResponse
from django.views.generic import RedirectView

from orchestrator.core.errors import Refusal
from orchestrator.core.models import Credential, Event, PasswordAttempt, Worker

M = TypeVar("M", bound=Model)

_NAMES = {"task": "task__title", "project": "project__name"}
_REFUSAL = "orchestrator.admin_refusal"

admin.site.site_header = admin.site.site_title = "Orchestrator admin"
# The only user's password is changed under Settings, which also revokes the login links.
admin.site.unregister([Group, User])
admin.site.password_change = RedirectView.as_view(pattern_name="access")  # type: ignore[method-assign,assignment]


class MadeElsewhereAdmin(admin.ModelAdmin[M], Generic[M]):
    """For rows that only an action can make properly."""

    @classmethod
    def register(cls, model: type[Model], *columns: str, **options: Any) -> None:
        admin.site.register(model, cls, list_display=columns, **options)

    def _listed_fields(self) -> list[Any]:
        return [field for field in self.opts.fields if field.name in self.list_display]

    def get_list_filter(self, request: HttpRequest) -> Any:
        """By default, filter by each listed field that has choices, and by agent and project."""
        shown = self._listed_fields()
        usual = [each.name for each in shown if each.choices or each.name in ("agent", "project")]
        return self.list_filter or usual

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def get_search_fields(self, request: HttpRequest) -> Any:
        """By default, search the id, the listed text fields, and the task's or project's name."""
        shown = self._listed_fields()
        return self.search_fields or [
            "pk__id__iexact" if self.opts.pk.is_relation else "id__iexact",
            *(field.name for field in shown if isinstance(field, CharField | TextField)),
            *(_NAMES[field.name] for field in shown if field.name in _NAMES),
        ]


class _EditsForm(forms.ModelForm[Model]):
    """Finds the fields that were edited, and validates those as the product's own form does."""

    usual_form: type[forms.Form]
    refusal: Refusal | None

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        # The form posts back the values it showed, since the row may change while it is open.
        for field in self.fields.values():
            field.show_hidden_initial = True
        self.edits: dict[str, Any] = {}

    def clean(self) -> None:
        super().clean()
        if self.refusal:
            raise forms.ValidationError(self.refusal.message)
        edited = self.cleaned_data.keys() & self.changed_data
        self.edits = {
            name: self.cleaned_data[name]
            for name in edited
            if self.cleaned_data[name] != self.initial[name]
        }
        usual = self.usual_form(self.edits)
        usual.fields = {
            name: field
            for name, field in usual.fields.items()
            # Choices are validated already, and the usual form may spell them differently.
            if name in self.edits and not isinstance(self.fields[name], forms.ChoiceField)
        }
        for name, errors in usual.errors.as_data().items():
            self.add_error(name, forms.ValidationError(errors))
        self.edits |= usual.cleaned_data


class EditableAdmin(MadeElsewhereAdmin[M]):
    """For rows that can be fixed by hand. Only the edited fields are written, by an action."""

    form = _EditsForm  # type: ignore[assignment]
    usual_form: type[forms.Form]

    def save_edits(self, row: M, edits: dict[str, Any]) -> None:
        raise NotImplementedError

    def get_form(
        self, request: HttpRequest, obj: M | None = None, change: bool = False, **options: Any
    ) -> Any:
        form: Any = super().get_form(request, obj, change, **options)  # a new class each time
        form.usual_form, form.refusal = self.usual_form, request.META.get(_REFUSAL)
        return form

    def changeform_view(
        self,
        request: HttpRequest,
        object_id: str | None = None,
        form_url: str = "",
        extra_context: dict[str, Any] | None = None,
    ) -> HttpResponse:
        """Django's view without its surrounding transaction, because an action may run git."""
        view = self._changeform_view  # type: ignore[attr-defined]
        try:
            response: HttpResponse = view(request, object_id, form_url, extra_context)
        except Refusal as refusal:
            request.META[_REFUSAL] = refusal  # the form comes back as typed, with the reason
            response = view(request, object_id, form_url, extra_context)
            response.status_code = refusal.status
        return response

    def save_model(self, request: HttpRequest, obj: M, form: Any, change: bool) -> None:
        if form.edits:  # use a fresh row: `obj` now holds the form's stale values too
            self.save_edits(self.get_queryset(request).get(pk=obj.pk), form.edits)


class HistoryAdmin(MadeElsewhereAdmin[M]):
    """Read-only, for records of what happened. Guards rely on them, so they must not be edited."""

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


class RemovableAdmin(HistoryAdmin[M]):
    """For rows that nothing else relies on."""

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return True


HistoryAdmin.register(Event, "id", "kind", "subject_id", "channel", "created_at")
RemovableAdmin.register(Credential, "id", "kind", "name", "created_at")
RemovableAdmin.register(PasswordAttempt, "id", "created_at")
HistoryAdmin.register(Worker, "name", "host", "is_extra", "expires_at", "is_lost")
