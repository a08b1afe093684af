from django import forms

from orchestrator.core.forms import TextField
from worktrees.models import Editor


class CommitMessageField(TextField):
    def __init__(self) -> None:
        super().__init__(max_length=10_000, required=False)


class CommitForm(forms.Form):
    message = CommitMessageField()


class PathForm(forms.Form):
    path = forms.CharField(strip=False, max_length=4096)


class SideForm(PathForm):
    side = forms.ChoiceField(choices=[(each, each) for each in ("task", "base")])


class WorktreePreferencesForm(forms.Form):
    reclaim_on_landing = forms.BooleanField(required=False)
    reclaim_after_days = forms.IntegerField(
        label="Days", min_value=1, max_value=3650, required=False
    )
    editor = forms.ChoiceField(choices=Editor.choices)
