"""Form fields that take input as people really type, paste and save it."""

import re
from collections.abc import Callable
from datetime import datetime
from decimal import Decimal
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from django import forms
from django.utils import timezone
from django.utils.text import normalize_newlines

from orchestrator.core import environment, text
from orchestrator.core.errors import BadInput
from orchestrator.core.lookup import LARGEST_ID


class TextField(forms.CharField):
    """Multi-line text. Outer blank lines are dropped; the first line keeps its indentation."""

    widget = forms.Textarea

    def to_python(self, value: Any) -> str:
        typed = normalize_newlines(text.storable(value or "")).removeprefix("\ufeff")
        return re.sub(r"\A\s*\n", "", typed).rstrip()


class LineField(forms.CharField):
    def to_python(self, value: Any) -> str:
        return " ".join(text.storable(value or "").removeprefix("\ufeff").split())


class ReferenceField(LineField):
    """A number, or text such as a URL."""

    def to_python(self, value: Any) -> str:
        return super().to_python("" if value is None else str(value))


class ListField(forms.Field):
    widget = forms.MultipleHiddenInput

    def to_python(self, value: Any) -> list[str]:
        return [TextField().to_python(item) for item in value or []]


class IdField(forms.IntegerField):
    def __init__(self, *, required: bool = False, **options: Any) -> None:
        super().__init__(min_value=1, max_value=LARGEST_ID, required=required, **options)


class IdsField(forms.Field):
    widget = forms.MultipleHiddenInput

    def to_python(self, value: Any) -> list[int]:
        return [IdField(required=True).clean(item) for item in value or []]


class AmountField(forms.DecimalField):
    """US dollars, as in 5, $2.50 or 2,50."""

    def __init__(self, *, required: bool = False, **options: Any) -> None:
        messages = dict.fromkeys(("invalid", "min_value"), "Give an amount above 0, such as 2.50.")
        options |= {"min_value": Decimal("0.000001"), "max_value": 1_000_000}
        super().__init__(required=required, error_messages=messages, **options)

    def to_python(self, value: Any) -> Any:
        typed = re.sub(r"[$\s]|(?<!\b0),(?=\d{3}\b)", "", "" if value is None else str(value))
        return super().to_python(typed.replace(",", "."))


class PercentField(forms.IntegerField):
    def __init__(self, **options: Any) -> None:
        super().__init__(min_value=1, max_value=100, required=False, **options)

    def to_python(self, value: Any) -> int | None:
        return super().to_python(value.strip("% ") if isinstance(value, str) else value)


class MomentField(forms.DateTimeField):
    """A date and time. Without an offset, it is read in the local time zone of the server."""

    def to_python(self, value: Any) -> datetime | None:
        with timezone.override(environment.persons_time_zone()):
            moment: datetime | None = super().to_python(value)
        if moment and not 2000 <= moment.year < 2200:
            raise forms.ValidationError(f"The year {moment.year} cannot be meant.")
        return moment


class PathField(forms.CharField):
    """An absolute path, which may be quoted, escaped for a shell, a file URL or start with ~."""

    def __init__(self, **options: Any) -> None:
        super().__init__(max_length=4096, **options)

    def clean(self, value: Any) -> Path | None:
        typed = text.storable(super().clean(value)).removeprefix("\ufeff").strip()
        if not typed:
            return None
        if typed[0] in "\"'“‘" and typed[-1] in "\"'”’":
            typed = typed[1:-1].strip()
        elif typed.startswith("file://"):
            typed = unquote(urlsplit(typed).path)
        elif "\\ " in typed:
            typed = re.sub(r"\\(.)", r"\1", typed)
        try:
            path = Path(typed).expanduser()
            if not path.is_absolute():
                raise forms.ValidationError(
                    f"Give the full path, starting with / or ~, not “{typed}”."
                )
            path.exists()  # raises if the path is too long, or under a folder we cannot read
            return path.resolve()
        except (RuntimeError, OSError, ValueError) as error:
            raise forms.ValidationError(f"“{typed}” is not a usable path: {error}") from error


def cleaned(form: forms.BaseForm, label: Callable[[str], str] | None = None) -> dict[str, Any]:
    """The form's values, or a refusal that names each field at fault."""
    if form.is_valid():
        return form.cleaned_data
    faults = []
    for name, errors in form.errors.items():
        sentence = " ".join(map(str, errors))
        if name in form.fields:
            sentence = f"{label(name) if label else form[name].label}: {sentence}"
        faults.append(sentence)
    raise BadInput("invalid", " ".join(faults))


class ObjectIdField(forms.RegexField):
    def __init__(self, *, required: bool = False) -> None:
        messages = {"invalid": "This is not a full git object id."}
        super().__init__(
            "^([0-9a-f]{40}|[0-9a-f]{64})$", required=required, error_messages=messages
        )
