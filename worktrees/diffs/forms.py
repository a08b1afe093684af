from typing import Any

from django import forms

from orchestrator.core.forms import IdField, LineField, ObjectIdField


class WhitespaceForm(forms.Form):
    whitespace = forms.ChoiceField(choices=[("ignore", "ignore")], required=False)


class DiffViewForm(WhitespaceForm):
    turn = forms.IntegerField(required=False)
    q = forms.CharField(required=False)
    page = forms.IntegerField(min_value=1, required=False)
    split = forms.BooleanField(required=False)
    tree = forms.BooleanField(required=False)
    first = forms.BooleanField(required=False)  # whether the panel has no files loaded yet


class FileForm(forms.Form):
    path = forms.CharField(strip=False, max_length=4096, required=False)


class BrowseForm(FileForm):
    line = forms.IntegerField(min_value=1, required=False)
    q = LineField(max_length=500, required=False)


class RepositoryForm(forms.Form):
    project = IdField()  # a review's revision may be in the task's former project


class FileDiffForm(FileForm, RepositoryForm, WhitespaceForm):
    old = ObjectIdField()
    new = ObjectIdField()
    split = forms.BooleanField(required=False)
    start = forms.IntegerField(min_value=0, required=False)
    moved = forms.CharField(max_length=3000, required=False)
    skipping = forms.BooleanField(required=False)
    gap_old = forms.IntegerField(min_value=1, required=False)
    gap_new = forms.IntegerField(min_value=1, required=False)
    gap_count = forms.IntegerField(min_value=1, required=False)


class BlobForm(RepositoryForm):
    id = ObjectIdField(required=True)


class ViewedForm(FileForm):
    blob = ObjectIdField()
    viewed = forms.BooleanField(required=False)
    repeats = forms.JSONField(required=False)  # the blob of each other file with the same edit

    def clean_repeats(self) -> Any:
        found = self.cleaned_data["repeats"] or {}
        is_object = isinstance(found, dict)
        if not is_object or any(not isinstance(each, str) or each[64:] for each in found.values()):
            raise forms.ValidationError("Give a blob for each path.")
        return found


class RevertForm(forms.Form):
    path = forms.CharField(strip=False, max_length=4096)
    tree = ObjectIdField(required=True)
    line = forms.IntegerField(min_value=1, required=False)  # to take back only the hunk with it
    on_removed_line = forms.BooleanField(required=False)


class LookForm(forms.Form):
    base = ObjectIdField(required=True)
    tree = ObjectIdField(required=True)


class SaveFileForm(FileForm):
    text = forms.CharField(strip=False, required=False)
    version = forms.CharField()
    overwrite = forms.BooleanField(required=False)
