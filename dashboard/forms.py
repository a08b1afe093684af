from django import forms

from orchestrator.core.forms import (
    AmountField,
    IdField,
    IdsField,
    LineField,
    PercentField,
    TextField,
)
from planning.forms import ChosenForm
from planning.models import RecapMode, SuggestionPolicy


class MoveForm(forms.Form):
    project_id = IdField(label="Project", required=True)
    give_up_checkout = forms.BooleanField(required=False)


class SearchForm(forms.Form):
    q = LineField(label="Search", max_length=300, required=False)


class AutomationForm(forms.Form):
    suggestion_policy = forms.ChoiceField(choices=SuggestionPolicy.choices)
    background_jobs = forms.BooleanField(required=False)
    recap_mode = forms.ChoiceField(choices=RecapMode.choices)
    notify_urls = TextField(label="Notification URLs", max_length=10_000, required=False)
    daily_budget_usd = AmountField(label="Daily budget")
    most_plan_percent = PercentField(label="Share of a plan")

    def clean_notify_urls(self) -> str:
        return "\n".join(filter(None, map(str.strip, self.cleaned_data["notify_urls"].split("\n"))))


class BulkMoveForm(ChosenForm):
    project_id = IdField(label="Project", required=True)
    previewed = IdsField(required=False)  # tasks whose checkouts the confirmation listed
    waived = IdsField(required=False)
