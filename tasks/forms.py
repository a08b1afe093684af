from typing import Any

from django import forms

from agents.forms import AgentField, ChoiceOfAgentField, ModeField
from orchestrator.core.forms import IdsField, LineField, ListField, TextField
from orchestrator.core.text import first_line
from tasks.models import Status
from tasks.models.task import TITLE_LENGTH

MESSAGE_LENGTH = 200_000
_DERIVED_TITLE_LENGTH = 80


class ObjectIdField(forms.RegexField):
    def __init__(self) -> None:
        messages = {"invalid": "This is not a full git object id."}
        super().__init__("^([0-9a-f]{40}|[0-9a-f]{64})$", required=False, error_messages=messages)


class NewTaskForm(forms.Form):
    title = LineField(max_length=TITLE_LENGTH, required=False)
    description = TextField(max_length=MESSAGE_LENGTH, required=False)
    agent = AgentField(required=False)
    model = ChoiceOfAgentField()
    reasoning = ChoiceOfAgentField()
    permission_mode = ModeField(label="Mode", required=False)

    def clean(self) -> dict[str, Any]:
        values = self.cleaned_data
        if not self.errors and not values["title"]:
            values["title"] = first_line(values["description"], _DERIVED_TITLE_LENGTH)
            if not values["title"]:
                raise forms.ValidationError("Give the task a title or a description.")
        # Left out, these are the project's. Given as empty, they are the agent's own defaults.
        return {name: value for name, value in values.items() if name in self.data or value}


class ControlsForm(forms.Form):
    agent = AgentField()
    model = ChoiceOfAgentField()
    reasoning = ChoiceOfAgentField()
    permission_mode = ModeField(label="Mode")


class EditTaskForm(ControlsForm):
    title = LineField(max_length=TITLE_LENGTH)
    description = TextField(max_length=MESSAGE_LENGTH, required=False)
    status = forms.ChoiceField(choices=Status.choices)


class MessageForm(forms.Form):
    text = TextField(label="Message", max_length=MESSAGE_LENGTH, required=False)
    idempotency_key = LineField(max_length=200, required=False)
    attachments = IdsField(required=False)


class QueuedForm(forms.Form):
    text = TextField(label="Message", max_length=MESSAGE_LENGTH)


class AnswerForm(forms.Form):
    text = TextField(max_length=MESSAGE_LENGTH, required=False)
    answers = ListField(required=False)
    question_id = forms.IntegerField(required=False)

    def clean(self) -> dict[str, Any]:
        if not self.errors and not self.cleaned_data["text"] and not self.cleaned_data["answers"]:
            raise forms.ValidationError(
                "Give the answer as text, or as one of answers per question."
            )
        return self.cleaned_data


class VerdictForm(forms.Form):
    verdict = forms.ChoiceField(choices=[(each, each) for each in ("allow", "deny", "auto", "ask")])
    note = TextField(max_length=MESSAGE_LENGTH, required=False)


class MergeForm(forms.Form):
    tree = ObjectIdField()
    base = ObjectIdField()
    message = TextField(max_length=10_000, required=False)


class FileDiffForm(forms.Form):
    path = forms.CharField(strip=False)
    old = ObjectIdField()
    new = ObjectIdField()
    start = forms.IntegerField(min_value=0, required=False)


class PageForm(forms.Form):
    before = forms.IntegerField(min_value=0, required=False)
