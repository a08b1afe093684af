import re
from typing import Any
from urllib.parse import urlsplit

from django import forms

from agents.forms import AgentField, ModeField, ModelOrReasoningField
from orchestrator.core.forms import LineField, PathField, TextField
from orchestrator.core.sandbox import denials
from projects.forges import addresses
from projects.models import NAME_LENGTH, ForgeKind, LandsBy, MergeStyle

CONTEXT_LENGTH = 50_000
_MAY_BE_EMPTY = ("copy_patterns", "branch_prefix", "sandbox", "check_after_turn")


class SandboxPathsField(TextField):
    """Paths, one to a line. Each is stored in full, with its links resolved."""

    def __init__(self, label: str) -> None:
        super().__init__(label=label, max_length=10_000, required=False)

    def to_python(self, value: Any) -> str:
        paths = filter(
            None, map(PathField(required=False).clean, super().to_python(value).split("\n"))
        )
        found = dict.fromkeys(paths)
        if ours := next(filter(denials.is_ours, found), None):
            raise forms.ValidationError(f"{ours} is Orchestrator's own, and stays out of reach.")
        return "\n".join(map(str, found))


class _WorktreeFields(forms.Form):
    sandbox = forms.BooleanField(required=False)
    sandbox_writable = SandboxPathsField("Also writable")
    sandbox_readable = SandboxPathsField("Also readable")
    branch_prefix = LineField(max_length=100, required=False)
    copy_patterns = TextField(label="Files to copy", max_length=10_000, required=False)
    setup_command = TextField(max_length=10_000, required=False)
    dev_command = TextField(max_length=10_000, required=False)
    test_command = TextField(max_length=10_000, required=False)
    check_command = TextField(max_length=10_000, required=False)
    check_after_turn = forms.BooleanField(required=False)


class NewProjectForm(_WorktreeFields):
    name = LineField(max_length=NAME_LENGTH, required=False)
    default_agent = AgentField(required=False)
    default_mode = ModeField(required=False)
    trusted = forms.BooleanField(required=False)
    lands_by = forms.ChoiceField(choices=LandsBy.choices, required=False)
    merge_style = forms.ChoiceField(choices=MergeStyle.choices, required=False)

    def clean(self) -> dict[str, Any]:
        """Drop empty values so that the defaults apply. A few settings may be set to empty."""
        given = self.cleaned_data.items()
        return {
            name: value
            for name, value in given
            if value or (name in _MAY_BE_EMPTY and name in self.data)
        }


class FolderForm(NewProjectForm):
    path = PathField(label="Folder")
    base_branch = LineField(max_length=255, required=False)
    context = TextField(max_length=CONTEXT_LENGTH, required=False)
    context_off = forms.BooleanField(required=False)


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


class SettingsForm(_WorktreeFields):
    path = PathField(label="Folder", required=False)
    name = LineField(max_length=NAME_LENGTH)
    base_branch = LineField(max_length=255)
    context = TextField(label="Saved context", max_length=CONTEXT_LENGTH, required=False)
    context_off = forms.BooleanField(required=False)
    default_agent = AgentField()
    default_model = ModelOrReasoningField()
    default_reasoning = ModelOrReasoningField()
    default_mode = ModeField()
    trusted = forms.BooleanField(required=False)
    lands_by = forms.ChoiceField(choices=LandsBy.choices)
    merge_style = forms.ChoiceField(choices=MergeStyle.choices)
    skip_git_hooks = forms.BooleanField(required=False)
    check_minutes = forms.IntegerField(label="Time limit", min_value=1, max_value=1440)
    check_retries = forms.IntegerField(label="Second tries", min_value=0, max_value=10)
    carries_acceptance = forms.BooleanField(required=False)
    most_unreviewed = forms.IntegerField(min_value=0, max_value=1000, required=False)

    def clean_most_unreviewed(self) -> Any:
        return self.cleaned_data["most_unreviewed"] or 0


class BrowseForm(forms.Form):
    path = PathField(required=False)
    copy_patterns = TextField(required=False)


class ForgeForm(forms.Form):
    kind = forms.ChoiceField(choices=ForgeKind.choices)
    url = LineField(max_length=400)
    token = forms.RegexField(r"\A[!-~]+\Z", max_length=1000, strip=True)

    def clean_url(self) -> str:
        typed = self.cleaned_data["url"]
        url = typed if "://" in typed else f"https://{typed}"
        if not (address := addresses.parse(url)) or address.is_ssh or "@" in url or " " in url:
            raise forms.ValidationError("Give the address of its web site, with no user name.")
        parts = urlsplit(url)
        path = parts.path.rstrip("/").removesuffix("/api/v1")
        return f"{parts.scheme}://{parts.netloc.lower()}{path}"
