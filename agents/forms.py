from typing import Any

from django import forms

from agents import connections
from agents.contract import Driver
from agents.models import MODE_CHOICES
from orchestrator.core.forms import LineField

MOST_TURNS = 200


class AgentField(forms.ChoiceField):
    def __init__(self, **options: Any) -> None:
        super().__init__(
            choices=lambda: [(each.driver.id, each.driver.label) for each in connections.agents()],
            error_messages={"invalid_choice": "There is no agent “%(value)s”."},
            **options,
        )


class ModeField(forms.ChoiceField):
    def __init__(self, **options: Any) -> None:
        modes = ", ".join(value for value, _ in MODE_CHOICES)
        super().__init__(
            choices=MODE_CHOICES,
            error_messages={"invalid_choice": f"“%(value)s” is not one of {modes}."},
            **options,
        )


class ModelOrReasoningField(LineField):
    """A model or a reasoning level. These depend on the agent, so the action checks them."""

    def __init__(self) -> None:
        super().__init__(max_length=200, required=False)


class KeyForm(forms.Form):
    key = forms.CharField(label="API key", max_length=1000)

    def clean_key(self) -> str:
        key: str = self.cleaned_data["key"].strip("\ufeff\"' ")
        if not (key.isascii() and key.isprintable()) or " " in key or not key:
            raise forms.ValidationError("Paste only the key, which has no spaces in it.")
        return key


class CodeForm(forms.Form):
    code = LineField(max_length=2000)


class PreferencesForm(forms.Form):
    max_turns = forms.IntegerField(
        label="Turns at once", min_value=1, max_value=MOST_TURNS, required=False
    )
    default_agent = AgentField(required=False)
    utility_agent = AgentField(required=False)


class DriverSettingsForm(forms.Form):
    def __init__(self, data: Any, driver: Driver) -> None:
        super().__init__(data)
        for setting in driver.capabilities.settings:
            self.fields[setting.name] = forms.CharField(
                label=setting.label, max_length=2000, required=False
            )
