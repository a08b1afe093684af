"""Finds which fields of a form the person edited, so that saving writes only those.

A form may stay open while its row changes elsewhere. It therefore posts back a hash (a "mark") of
each value that it showed, and a field that still matches its mark is left out of the write.
"""

import hashlib
import json
from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal
from typing import Any

from django import forms
from django.http import HttpResponse
from django_htmx.http import trigger_client_event

from orchestrator.core.forms import cleaned
from orchestrator.core.responses import done


def marks(form_class: type[forms.Form], row: object, **others: object) -> list[str]:
    """The marks for `core/shown.html`. `others` are values that are not attributes of the row."""
    return [
        _mark(name, field, others[name] if name in others else getattr(row, name))
        for name, field in form_class.base_fields.items()
    ]


def edited(form: forms.Form, *, with_agent: Sequence[str] = ()) -> dict[str, Any]:
    """The form's edited values, or a refusal.

    `with_agent` names the agent field, then the fields that also count as edited if it changes.
    """
    values, shown = cleaned(form), form.data.getlist("shown")  # type: ignore[attr-defined]
    names = {
        name
        for name, field in form.fields.items()
        if _was_offered(form, name) and _mark(name, field, values[name]) not in shown
    }
    if with_agent and with_agent[0] in names:
        names.update(with_agent)
    return {name: value for name, value in values.items() if name in names}


def saved(form: forms.Form, news: str = "Saved.") -> HttpResponse:
    """The response for a form that stays open. It sends new marks for the form's next save."""
    shown = [_mark(name, field, form.cleaned_data[name]) for name, field in form.fields.items()]
    return trigger_client_event(done(news), "orch:saved", {"shown": shown})


def _was_offered(form: forms.Form, name: str) -> bool:
    """Whether the page had this field. An absent checkbox counts: it was only unticked."""
    return name in form.data or not isinstance(
        form.fields[name], forms.CharField | forms.IntegerField
    )


def _mark(name: str, field: forms.Field, value: Any) -> str:
    """A hash of a field's value, normalised to the precision with which a form round-trips it."""
    if isinstance(field, forms.CharField):
        value = field.to_python(str(value or ""))
    elif isinstance(value, datetime):
        value = int(value.timestamp() // 60)
    elif isinstance(value, Decimal):
        value = float(value)
    elif isinstance(value, list):
        value = sorted(value)
    return hashlib.sha256(json.dumps([name, value]).encode()).hexdigest()[:16]
