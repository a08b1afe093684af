import json
from typing import Any

from django import forms

from orchestrator.core.forms import IdField, LineField, ObjectIdField, TextField
from orchestrator.core.text import storable
from reviews.models import Kind, Verb
from worktrees.diffs.forms import FileForm
from worktrees.forms import CommitMessageField

TEXT_LENGTH = 20_000
MOST_ENTRIES = 50


class EntriesField(forms.JSONField):
    """A list of small records of text. A bare string becomes the first key's value."""

    def __init__(self, *keys: str) -> None:
        super().__init__(required=False)
        self._keys = keys

    def clean(self, value: Any) -> list[dict[str, str]]:
        entries = super().clean(value) or []
        if not isinstance(entries, list) or len(entries) > MOST_ENTRIES:
            raise forms.ValidationError(f"Give a list of at most {MOST_ENTRIES}.")
        if len(json.dumps(entries, ensure_ascii=False)) > TEXT_LENGTH:
            raise forms.ValidationError(f"Keep it under {TEXT_LENGTH:,} characters.")
        records = [each if isinstance(each, dict) else {self._keys[0]: each} for each in entries]
        return [
            {key: storable(str(record[key])) for key in self._keys if record.get(key)}
            for record in records
        ]


class KeyField(LineField):
    def __init__(self) -> None:
        super().__init__(max_length=200)


class SubmissionForm(forms.Form):
    request_id = IdField()
    expected_version = forms.IntegerField(min_value=0, required=False)
    expected_submission_id = IdField()
    output_key = LineField(max_length=100)
    kind = forms.ChoiceField(choices=Kind.choices)
    required = forms.BooleanField(required=False)
    summary = TextField(max_length=TEXT_LENGTH, required=False)
    requested_decision = TextField(max_length=2000, required=False)
    evidence = EntriesField("url", "label")
    validation = EntriesField("command", "result", "note")
    idempotency_key = KeyField()
    commit_message = CommitMessageField()
    artifact = forms.JSONField(required=False)

    def clean(self) -> dict[str, Any]:
        values = self.cleaned_data
        artifact = values.pop("artifact", None) or {}
        if self.errors:
            return values
        if not isinstance(artifact, dict) or artifact.get("kind", values["kind"]) != values["kind"]:
            raise forms.ValidationError("The artifact must be an object of the same kind.")
        if values["kind"] == Kind.DOCUMENT:
            path = artifact.get("path")
            if not isinstance(path, str) or not 0 < len(path.strip()) <= 4096:
                raise forms.ValidationError("Give the document's path.")
            values["path"] = storable(path.strip())
        return values


class WithdrawalForm(forms.Form):
    expected_version = forms.IntegerField(min_value=0)
    idempotency_key = KeyField()
    reason = TextField(max_length=TEXT_LENGTH, required=False)


class DecisionForm(WithdrawalForm):
    submission_id = IdField(required=True)
    action = forms.TypedChoiceField(
        choices=[choice for choice in Verb.choices if choice[0] != Verb.RESTORE], coerce=Verb
    )
    auto = forms.BooleanField(required=False)


class ListForm(forms.Form):
    request_id = IdField()
    limit = forms.IntegerField(min_value=1, max_value=100, required=False)
    cursor = IdField()


class PanelForm(forms.Form):
    reviewRequestId = IdField()
    submissionId = IdField()
    since = IdField()
    source = forms.BooleanField(required=False)


class ScopeForm(forms.Form):
    scope = forms.SlugField(max_length=40, required=False)


class CommentPlaceForm(FileForm, ScopeForm):
    line = forms.IntegerField(min_value=1, max_value=2**31 - 1, required=False)
    last_line = forms.IntegerField(min_value=1, max_value=2**31 - 1, required=False)
    on_removed_line = forms.BooleanField(required=False)
    code = TextField(max_length=1000, required=False)


class RevertibleForm(forms.Form):
    revertible = ObjectIdField()  # the diff's tree, if the line's hunk can be taken back


class SecondOpinionForm(ScopeForm):
    base = ObjectIdField(required=True)
    tree = ObjectIdField(required=True)


class CommentTextForm(forms.Form):
    text = TextField(label="Comment", max_length=10_000)


class CommentForm(CommentPlaceForm, CommentTextForm):
    pass
