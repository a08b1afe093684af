from typing import Any

from django import forms

from agents import registry
from agents.models import MODE_CHOICES


class AgentField(forms.ChoiceField):
    def __init__(self, **options: Any) -> None:
        super().__init__(
            choices=lambda: [(driver.id, driver.label) for driver in registry.offered()],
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
