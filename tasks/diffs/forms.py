from django import forms

from orchestrator.core.forms import IdField, TextField
from tasks.forms import ObjectIdField


class DiffViewForm(forms.Form):
    turn = forms.IntegerField(required=False)
    q = forms.CharField(required=False)
    page = forms.IntegerField(min_value=1, required=False)
    split = forms.BooleanField(required=False)
    tree = forms.BooleanField(required=False)
    first = forms.BooleanField(required=False)  # whether the page has none of it yet


class FileForm(forms.Form):
    path = forms.CharField(strip=False, max_length=4096, required=False)


class RepositoryForm(forms.Form):
    project = IdField()  # if it is not the task's: a pinned review stays behind when its task moves


class FileDiffForm(FileForm, RepositoryForm):
    old = ObjectIdField()
    new = ObjectIdField()
    split = forms.BooleanField(required=False)
    start = forms.IntegerField(min_value=0, required=False)
    skipping = forms.BooleanField(required=False)
    gap_old = forms.IntegerField(min_value=1, required=False)
    gap_new = forms.IntegerField(min_value=1, required=False)
    gap_count = forms.IntegerField(min_value=1, required=False)


class BlobForm(RepositoryForm):
    id = ObjectIdField(required=True)


class ViewedForm(FileForm):
    blob = ObjectIdField()
    viewed = forms.BooleanField(required=False)


class ScopeForm(forms.Form):
    scope = forms.SlugField(max_length=40, required=False)


class PlaceForm(FileForm, ScopeForm):
    line = forms.IntegerField(min_value=1, max_value=2**31 - 1, required=False)
    on_removed_line = forms.BooleanField(required=False)
    code = TextField(max_length=1000, required=False)


class SecondOpinionForm(ScopeForm):
    base = ObjectIdField(required=True)
    tree = ObjectIdField(required=True)


class CommentTextForm(forms.Form):
    text = TextField(label="Comment", max_length=10_000)


class CommentForm(PlaceForm, CommentTextForm):
    pass


class SaveFileForm(FileForm):
    text = forms.CharField(strip=False, required=False)
    version = forms.CharField()
    overwrite = forms.BooleanField(required=False)
