from typing import Any

from django import forms

from chains.planning import MOST_STEPS
from orchestrator.core import api
from orchestrator.core.errors import BadInput
from orchestrator.core.forms import IdField, IdsField, LineField, TextField
from tasks.forms import MESSAGE_LENGTH, NewTaskForm
from tasks.models import TITLE_LENGTH
from worktrees.forms import CommitMessageField


class StepForm(NewTaskForm):
    """A new task's form without the base, branch and start, which the chain decides."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        for name in ("base_branch", "branch", "auto_start", "start_at"):
            del self.fields[name]


class ChainForm(forms.Form):
    title = LineField(max_length=TITLE_LENGTH, required=False)
    base_branch = LineField(max_length=255, required=False)
    steps = forms.JSONField(required=False)
    task_ids = IdsField(required=False)

    def clean_steps(self) -> list[dict[str, Any]]:
        steps = self.cleaned_data["steps"] or []
        if not isinstance(steps, list) or not all(isinstance(step, dict) for step in steps):
            raise forms.ValidationError("Give a list of objects.")
        cleaned = []
        for number, step in enumerate(steps[: MOST_STEPS + 1], 1):
            try:
                cleaned.append(api.validate(step, StepForm))
            except BadInput as refusal:
                raise forms.ValidationError(f"Step {number}: {refusal.message}") from None
        return cleaned

    def clean(self) -> dict[str, Any]:
        values = self.cleaned_data
        if not self.errors and bool(values["steps"]) == bool(values["task_ids"]):
            raise forms.ValidationError("Give at least one step, as either steps or taskIds.")
        return values


class ThroughForm(forms.Form):
    through = IdField()


class SyncForm(ThroughForm):
    message = CommitMessageField()


class StepIdForm(forms.Form):
    task_id = IdField(label="Step", required=True)


class SendBackForm(StepIdForm):
    feedback = TextField(max_length=MESSAGE_LENGTH)
    in_place = forms.BooleanField(required=False)

    def clean_in_place(self) -> bool:
        return bool(self.cleaned_data["in_place"]) or "in_place" not in self.data


class ShiftForm(StepIdForm):
    earlier = forms.BooleanField(required=False)


class ChainPageForm(ThroughForm):
    only = IdField()
