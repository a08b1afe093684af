import zoneinfo
from datetime import datetime
from functools import cache
from typing import Any

from cronsim import CronSim, CronSimError
from django import forms
from django.utils import timezone

from agents.forms import AgentField, ModeField, ModelOrReasoningField
from automations import cron
from orchestrator.core.forms import AmountField, IdsField, LineField, MomentField, TextField
from tasks.forms import MESSAGE_LENGTH
from tasks.models import TITLE_LENGTH


@cache
def time_zones() -> dict[str, str]:
    """Each name, by its spelling in lower case."""
    return {name.lower(): name for name in sorted(zoneinfo.available_timezones())}


class ChoicesForm(forms.Form):
    agent = AgentField(required=False)
    model = ModelOrReasoningField()
    reasoning = ModelOrReasoningField()
    permission_mode = ModeField(label="Mode", required=False)


class SavedPromptForm(ChoicesForm):
    title = LineField(label="Name", max_length=TITLE_LENGTH)
    description = TextField(label="Prompt", max_length=MESSAGE_LENGTH)
    for_all = forms.BooleanField(required=False)


class TimingForm(forms.Form):
    cron = LineField(label="When", max_length=200)
    time_zone = LineField(max_length=64)

    def clean_cron(self) -> str:
        line: str = cron.ALIASES.get(self.cleaned_data["cron"].lower(), self.cleaned_data["cron"])
        advice = "Give a minute, an hour, a day, a month and a weekday, as in 0 2 * * 1-5."
        try:
            if len(line.split()) == 5 and next(CronSim(line, timezone.now()), None):
                return line
        except CronSimError as error:
            raise forms.ValidationError(f"{error} in “{line}”. {advice}") from None
        raise forms.ValidationError(f"“{line}” names no time. {advice}")

    def clean_time_zone(self) -> str:
        typed = self.cleaned_data["time_zone"]
        if name := time_zones().get(typed.lower().replace(" ", "_")):
            return name
        raise forms.ValidationError(f"“{typed}” is not a time zone, such as Europe/Paris or UTC.")


class ScheduleForm(TimingForm, ChoicesForm):
    title = LineField(max_length=TITLE_LENGTH)
    description = TextField(label="Prompt", max_length=MESSAGE_LENGTH, required=False)
    budget_usd = AmountField(label="Budget")


class TaskListForm(ChoicesForm):
    text = TextField(label="List", max_length=MESSAGE_LENGTH)
    start = forms.ChoiceField(
        choices=[(each, each) for each in ("together", "chain", "later")], required=False
    )


class NightShiftForm(forms.Form):
    task_ids = IdsField(label="Tasks", error_messages={"required": "Choose at least one."})
    at_once = forms.IntegerField(min_value=1, max_value=100)
    ends_at = MomentField(label="Start none after")
    budget_usd = AmountField(label="Budget")
    other_agent = AgentField(required=False)

    def clean_ends_at(self) -> Any:
        moment: datetime = self.cleaned_data["ends_at"]
        if moment <= timezone.now():
            raise forms.ValidationError("That time has passed.")
        return moment
