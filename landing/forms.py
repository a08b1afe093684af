from typing import Any

from django import forms

from agents.forms import AgentField
from chains.forms import ThroughForm
from landing.pull_request_drafts import MOST_BODY, MOST_TITLE
from orchestrator.core.forms import IdField, LineField, ListField, ObjectIdField, TextField
from worktrees.forms import CommitForm


class ShownForm(forms.Form):
    tree = ObjectIdField()
    base = ObjectIdField()


class MergeForm(CommitForm, ShownForm):
    pass


class ShownMergeForm(MergeForm):
    tree = ObjectIdField(required=True)
    base = ObjectIdField(required=True)


class ManyShownForm(forms.Form):
    """For each task its id, tree and base, all separated by spaces."""

    shown = forms.RegexField(r"\A(\d{1,12} [0-9a-f]{40,64} [0-9a-f]{40,64}\s*)+\Z")

    def clean_shown(self) -> list[tuple[int, str, str]]:
        words = self.cleaned_data["shown"].split()
        return list(zip(map(int, words[::3]), words[1::3], words[2::3], strict=False))


class ChainMergeForm(MergeForm, ThroughForm):
    pass


class ProposalForm(MergeForm):
    title = LineField(max_length=MOST_TITLE, required=False)
    body = TextField(max_length=MOST_BODY, required=False)
    draft = forms.BooleanField(required=False)

    def clean_body(self) -> str | None:
        return self.cleaned_data["body"] if "body" in self.data else None


class ChainProposalForm(ProposalForm, ThroughForm):
    pass


class ThreadsForm(forms.Form):
    thread_ids = ListField(required=False)


class ReplyForm(forms.Form):
    thread_id = LineField(max_length=200)
    text = TextField(max_length=MOST_BODY, required=False)
    resolve = forms.BooleanField(required=False)

    def clean(self) -> dict[str, Any]:
        if not (self.errors or self.cleaned_data["text"] or self.cleaned_data["resolve"]):
            raise forms.ValidationError("Write a reply, or resolve the thread.")
        return self.cleaned_data


class KeepGreenForm(forms.Form):
    on = forms.BooleanField(required=False)
    rounds = forms.IntegerField(min_value=1, max_value=20, required=False)


class PushedWorkForm(forms.Form):
    pull_request = IdField()
    branch = LineField(max_length=255, required=False)
    agent = AgentField(required=False)

    def clean(self) -> dict[str, Any]:
        if not self.errors and bool(self.cleaned_data["pull_request"]) == bool(
            self.cleaned_data["branch"]
        ):
            raise forms.ValidationError("Give either a pull request or a branch.")
        return self.cleaned_data


class PullRequestMergeForm(ShownForm):
    auto = forms.BooleanField(required=False)


class ConfirmForm(forms.Form):
    confirm = forms.BooleanField(required=False)


class LandForm(ConfirmForm, MergeForm):
    pass


class ShiftForm(forms.Form):
    earlier = forms.BooleanField(required=False)


class BranchForm(forms.Form):
    branch = LineField(max_length=255)


class PushForm(BranchForm):
    commit = ObjectIdField(required=True)
