from typing import Any

from django import forms

from agents.forms import AgentField, ModeField, ModelOrReasoningField
from orchestrator.core import api
from orchestrator.core.forms import (
    AmountField,
    IdField,
    IdsField,
    LineField,
    ListField,
    MomentField,
    ReferenceField,
    TextField,
)
from orchestrator.core.text import first_line
from tasks.models import TITLE_LENGTH, Priority, Status
from tasks.permission_rules import Scope

MESSAGE_LENGTH = 200_000
MOST_ATTEMPTS = 4
_DERIVED_TITLE_LENGTH = 80


class PriorityField(forms.TypedChoiceField):
    def __init__(self) -> None:
        super().__init__(
            choices=[(each.name.lower(), each.label) for each in Priority],
            coerce=lambda name: Priority[name.upper()].value,
            empty_value=None,
            required=False,
        )


class PlanForm(forms.Form):
    priority = PriorityField()
    depends_on = IdsField(label="Blockers", required=False)
    auto_start = forms.BooleanField(required=False)
    start_at = MomentField(required=False)
    budget_usd = AmountField(label="Budget")
    context_off = forms.BooleanField(required=False)

    def clean_priority(self) -> Any:
        chosen = self.cleaned_data["priority"]
        return Priority.NORMAL if chosen is None else chosen


class AttemptForm(forms.Form):
    agent = AgentField()
    model = ModelOrReasoningField()
    reasoning = ModelOrReasoningField()


class NewTaskForm(PlanForm):
    title = LineField(max_length=TITLE_LENGTH, required=False)
    description = TextField(max_length=MESSAGE_LENGTH, required=False)
    agent = AgentField(required=False)
    model = ModelOrReasoningField()
    reasoning = ModelOrReasoningField()
    base_branch = LineField(max_length=255, required=False)
    branch = LineField(max_length=200, required=False)
    permission_mode = ModeField(label="Mode", required=False)
    attempts = forms.JSONField(required=False)
    import_session = LineField(max_length=200, required=False)
    issue = ReferenceField(max_length=500, required=False)
    copy_changes = forms.BooleanField(required=False)

    def clean_attempts(self) -> list[dict[str, str]]:
        listed = self.cleaned_data["attempts"] or []
        if not isinstance(listed, list) or not all(isinstance(each, dict) for each in listed):
            raise forms.ValidationError("Give a list, with an agent in each item.")
        if len(listed) > MOST_ATTEMPTS:
            raise forms.ValidationError(f"There can be at most {MOST_ATTEMPTS}.")
        valid = [(each, api.validate(each, AttemptForm)) for each in listed]
        return [
            {key: text for key, text in values.items() if key in each} for each, values in valid
        ]

    def clean(self) -> dict[str, Any]:
        values = self.cleaned_data
        if values.get("import_session") and (values.get("attempts") or values.get("issue")):
            raise forms.ValidationError("An imported session cannot have attempts or an issue.")
        if values.get("copy_changes") and not values.get("import_session"):
            raise forms.ValidationError("Changes are copied only with an imported session.")
        if not self.errors and not (values["title"] or values["import_session"] or values["issue"]):
            values["title"] = first_line(values["description"], _DERIVED_TITLE_LENGTH)
            if not values["title"]:
                raise forms.ValidationError("Give the task a title or a description.")
        # Omitted fields get the project's defaults. Empty ones get the agent's own defaults.
        return {name: value for name, value in values.items() if name in self.data or value}


class ControlsForm(forms.Form):
    agent = AgentField()
    model = ModelOrReasoningField()
    reasoning = ModelOrReasoningField()
    permission_mode = ModeField(label="Mode")


class EditTaskForm(ControlsForm, PlanForm):
    title = LineField(max_length=TITLE_LENGTH)
    description = TextField(max_length=MESSAGE_LENGTH, required=False)
    base_branch = LineField(max_length=255, required=False)
    branch = LineField(max_length=200, required=False)
    status = forms.ChoiceField(choices=Status.choices)


class MessageForm(forms.Form):
    text = TextField(label="Message", max_length=MESSAGE_LENGTH, required=False)
    idempotency_key = LineField(max_length=200, required=False)
    attachments = IdsField(required=False)
    despite_blockers = forms.BooleanField(required=False)


class AllowanceForm(forms.Form):
    amount_usd = AmountField(label="Amount", required=True)


class QueuedForm(forms.Form):
    text = TextField(label="Message", max_length=MESSAGE_LENGTH)


class AnswerForm(forms.Form):
    text = TextField(max_length=MESSAGE_LENGTH, required=False)
    answers = ListField(required=False)
    question_id = IdField()
    remember = forms.ChoiceField(choices=Scope.choices, required=False)

    def clean(self) -> dict[str, Any]:
        if not self.errors and not self.cleaned_data["text"] and not self.cleaned_data["answers"]:
            raise forms.ValidationError(
                "Give the answer as text, or as one of answers per question."
            )
        return self.cleaned_data


class VerdictForm(forms.Form):
    verdict = forms.ChoiceField(
        choices=[(each, each) for each in ("allow", "path", "deny", "auto", "ask", *Scope.values)]
    )
    note = TextField(max_length=MESSAGE_LENGTH, required=False)


class DenialForm(forms.Form):
    allow_path = forms.BooleanField(required=False)


class RewindForm(forms.Form):
    turn_id = forms.IntegerField(min_value=1, required=False)
    before = forms.BooleanField(required=False)
    checkpoint_id = forms.IntegerField(min_value=1, required=False)

    def clean(self) -> dict[str, Any]:
        values = self.cleaned_data
        if not self.errors and bool(values["turn_id"]) == bool(values["checkpoint_id"]):
            raise forms.ValidationError("Give either turnId or checkpointId.")
        return values


class ForkForm(forms.Form):
    turn_id = IdField()
    agent = AgentField(required=False)


class CompletionForm(forms.Form):
    of = forms.ChoiceField(choices=[(each, each) for each in ("commands", "files", "messages")])
    q = LineField(max_length=500, required=False)
    task = IdField()
    agent = AgentField(required=False)


class PageForm(forms.Form):
    before = forms.IntegerField(min_value=0, required=False)


class TranscriptForm(forms.Form):
    before = IdField()
    after = IdField()
    message = IdField()
