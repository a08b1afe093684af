from django import forms

from chains.forms import ThroughForm
from orchestrator.core.forms import ObjectIdField
from worktrees.forms import CommitForm


class ShownForm(forms.Form):
    tree = ObjectIdField()
    base = ObjectIdField()


class MergeForm(CommitForm, ShownForm):
    pass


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
