import re
from typing import Any

from django import forms

from agents.forms import AgentField, ChoiceOfAgentField, ModeField
from orchestrator.core.forms import LineField, PathField, TextField
from projects.models import NAME_LENGTH

CONTEXT_LENGTH = 50_000


class NewProjectForm(forms.Form):
    name = LineField(max_length=NAME_LENGTH, required=False)
    default_agent = AgentField(required=False)
    default_mode = ModeField(required=False)
    trusted = forms.BooleanField(required=False)


class FolderForm(NewProjectForm):
    path = PathField(label="Folder")
    base_branch = LineField(max_length=255, required=False)
    context = TextField(max_length=CONTEXT_LENGTH, required=False)


class CloneForm(NewProjectForm):
    url = LineField(label="Repository URL", max_length=2000)
    destination = PathField(label="Clone into", required=False)

    def clean_url(self) -> Any:
        url = self.cleaned_data["url"].removeprefix("git clone ").strip("\"'")
        if not re.match(r"(https?|ssh|git|file)://|/|\w[\w.@-]*:(?!:)", url):
            raise forms.ValidationError(
                "Give a URL such as https://host/app.git or git@host:app.git."
            )
        return url


class SettingsForm(forms.Form):
    name = LineField(max_length=NAME_LENGTH)
    base_branch = LineField(max_length=255)
    context = TextField(label="Saved context", max_length=CONTEXT_LENGTH, required=False)
    default_agent = AgentField()
    default_model = ChoiceOfAgentField()
    default_reasoning = ChoiceOfAgentField()
    default_mode = ModeField()
    trusted = forms.BooleanField(required=False)


class BrowseForm(forms.Form):
    path = PathField(required=False)
