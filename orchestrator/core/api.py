"""What every route shares: routing by method, reading a form, and calling an action."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Generic, TypeVar

from django import forms
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern, path

from orchestrator.core.errors import BadInput, WrongMethod
from orchestrator.core.forms import (
    AmountField,
    IdsField,
    ListField,
    PercentField,
    ReferenceField,
    cleaned,
)
from orchestrator.core.responses import done, is_for_api, is_htmx, with_toast

View = Callable[..., HttpResponse]
Row = TypeVar("Row")

_FORM_TYPES = ("application/x-www-form-urlencoded", "multipart/form-data")


def route(pattern: str, name: str = "", /, **views: View) -> URLPattern:
    """A path, with a view for each HTTP method that it takes."""
    return path(pattern, by_method(**views), name=name)


def by_method(**views: View) -> View:
    def dispatch(request: HttpRequest, **arguments: Any) -> HttpResponse:
        if view := views.get(request.method or ""):
            return view(request, **arguments)
        raise WrongMethod("wrong_method", f"This route takes {' or '.join(views)}.")

    return dispatch


@dataclass(frozen=True)
class Adapter(Generic[Row]):
    """Makes the views, of pages and of the API alike, for the actions on one kind of row."""

    find: Callable[..., Row]  # given the values in the path
    answer: Callable[[Row], HttpResponse] = lambda row: done()

    def __call__(
        self,
        action: Callable[..., object],
        form: type[forms.Form] | None = None,
        *,
        status: int | None = None,
        toast: str = "",
    ) -> View:
        """A view that calls `action` with the row and the form's values."""

        def view(request: HttpRequest, **ids: Any) -> HttpResponse:
            row = self.find(*ids.values())
            action(row, **(read(request, form) if form else {}))
            response = self.answer(row)
            response.status_code = status or response.status_code
            return with_toast(response, toast)

        return view


def camel_case(name: str) -> str:
    return re.sub(r"_(\w)", lambda match: match[1].upper(), name)


def as_json(row: object, *names: str) -> dict[str, Any]:
    return {camel_case(name): getattr(row, name) for name in names}


def as_number(amount: Decimal | None) -> float | None:
    return None if amount is None else float(amount)


def read(
    request: HttpRequest, form_class: type[forms.Form], *, partial: bool = False, **options: Any
) -> dict[str, Any]:
    """The body's cleaned values under the form's names; if `partial`, only those that were sent.

    A script sends JSON. Our own pages post their forms to the same routes.
    """
    is_from_a_page = is_htmx(request) or not is_for_api(request)
    if is_from_a_page and request.content_type in _FORM_TYPES and not partial:
        return cleaned(form_class(request.POST, **options))
    return validate(json_body(request), form_class, partial=partial, **options)


def validate(
    body: Mapping[str, Any], form_class: type[forms.Form], *, partial: bool = False, **options: Any
) -> dict[str, Any]:
    form = form_class(data={}, **options)
    names = {camel_case(name): name for name in form.fields}
    data = {}
    for key, value in body.items():
        if key not in names:
            known = ", ".join(names) or "no keys"
            raise BadInput("unknown_key", f"“{key}” is not known here. This route takes {known}.")
        if value is not None:
            _check_type(key, value, form.fields[names[key]])
            data[names[key]] = value
        elif isinstance(form.fields[names[key]], forms.DateTimeField | AmountField | PercentField):
            data[names[key]] = ""  # null is the only way to say "never" or "no limit"
    form.data = data
    if partial:
        form.fields = {name: form.fields[name] for name in data}
    return cleaned(form, label=camel_case)


def json_body(request: HttpRequest) -> dict[str, Any]:
    try:
        body = json.loads(request.body.strip() or b"{}")
    except (ValueError, RecursionError) as error:
        raise BadInput("bad_json", f"The body is not valid JSON: {error}.") from error
    if not isinstance(body, dict):
        raise BadInput("bad_json", "The body must be a JSON object.")
    return body


def _check_type(key: str, value: object, field: forms.Field) -> None:
    """Check a JSON value's type. Form fields would coerce it, and so hide a script's mistake."""
    if isinstance(field, forms.BooleanField):
        wanted, fits = "true or false", isinstance(value, bool)
    elif isinstance(field, AmountField):
        wanted, fits = "a number", isinstance(value, int | float | str)
    elif isinstance(field, forms.IntegerField):
        wanted, fits = "a number", isinstance(value, int | str)
    elif isinstance(field, ReferenceField):
        wanted, fits = "a number or a string", isinstance(value, int | str)
    elif isinstance(field, forms.JSONField):
        return
    elif isinstance(field, IdsField):
        wanted, fits = "a list of ids", isinstance(value, list)
    elif isinstance(field, ListField):
        wanted = "a list of strings"
        fits = isinstance(value, list) and all(isinstance(item, str) for item in value)
    else:
        wanted, fits = "a string", isinstance(value, str)
    if not fits:
        raise BadInput("invalid", f"{key}: must be {wanted}.")
