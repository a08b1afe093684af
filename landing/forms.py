from django import forms

from chains.forms import ThroughForm
from orchestrator.core.forms import LineField, ObjectIdField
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
