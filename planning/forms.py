from django import forms

from orchestrator.core.forms import IdsField, LineField, MomentField
from planning.board import ColumnName
from planning.bulk import ACTIONS
from tasks.forms import PriorityField
from tasks.paging import MOST_SHOWN

MOST_CHOSEN = 500


class LimitField(forms.IntegerField):
    """How many rows of a list to show."""

    def __init__(self) -> None:
        super().__init__(min_value=1, required=False)

    def clean(self, value: object) -> int | None:
        return min(super().clean(value) or 0, MOST_SHOWN) or None


class LimitForm(forms.Form):
    limit = LimitField()


class FilterForm(forms.Form):
    q = LineField(max_length=300, required=False)
    agent = LineField(max_length=40, required=False)
    priority = PriorityField()


ColumnLimitsForm = type(
    "ColumnLimitsForm", (forms.Form,), {each: LimitField() for each in ColumnName.values}
)


class ChosenForm(forms.Form):
    ids = IdsField(label="Tasks", error_messages={"required": "Choose at least one."})

    def clean_ids(self) -> list[int]:
        if len(ids := list(dict.fromkeys(self.cleaned_data["ids"]))) > MOST_CHOSEN:
            raise forms.ValidationError(f"Choose at most {MOST_CHOSEN} at a time.")
        return ids


class BulkForm(ChosenForm):
    do = forms.ChoiceField(choices=[(name, name) for name in ACTIONS])


class SnoozeForm(forms.Form):
    until = MomentField(required=False)
