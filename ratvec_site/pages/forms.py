import io
from typing import Any, BinaryIO, get_args

from django import forms

from classifier.core.options import DEFAULT_NEIGHBOURS, MAX_NEIGHBOURS
from classifier.output.predictions import Status
from ratvec_site.jobs.models import NAME_LENGTH
from ratvec_site.jobs.table import SORTS, Query

STATUSES = get_args(Status)


class SubmitForm(forms.Form):
    """`submission.submit` judges the sequences and the model, as it does for the API."""

    file = forms.FileField(required=False, allow_empty_file=True)
    sequences = forms.CharField(required=False, strip=False)
    model = forms.CharField(required=False)
    name = forms.CharField(
        label="Job name",
        required=False,
        max_length=NAME_LENGTH,
        widget=forms.TextInput({"placeholder": "Optional"}),
    )
    neighbours = forms.IntegerField(
        required=False, min_value=1, max_value=MAX_NEIGHBOURS, initial=DEFAULT_NEIGHBOURS
    )
    sensitive = forms.BooleanField(required=False)

    def clean(self) -> None:
        file, text = self.cleaned_data.get("file"), self.cleaned_data.get("sequences", "").strip()
        if file and text:
            raise forms.ValidationError("There is both a file and pasted text. Remove one of them.")
        if not (file or text or self.errors):
            raise forms.ValidationError("Choose a file, or paste some sequences.")

    @property
    def fasta(self) -> BinaryIO:
        return self.cleaned_data["file"] or io.BytesIO(self.cleaned_data["sequences"].encode())

    @property
    def options(self) -> dict[str, Any]:
        data = self.cleaned_data
        return {
            "model": data["model"],
            "name": data["name"] or (data["file"].name if data["file"] else ""),
            "neighbours": data["neighbours"] or DEFAULT_NEIGHBOURS,
            "sensitive": data["sensitive"],
        }

    @property
    def refusal(self) -> str:
        causes = (
            (self[name].label if name in self.fields else "", errors) for name, errors in self.errors.items()
        )
        return " ".join(
            f"{label}: {error}" if label else str(error) for label, errors in causes for error in errors
        )


class TableForm(forms.Form):
    search = forms.CharField(
        required=False,
        max_length=200,
        widget=forms.SearchInput({"placeholder": "Id, description, family or neighbour"}),
    )
    status = forms.ChoiceField(
        required=False, choices=[("", "Any"), *((s, s.capitalize()) for s in STATUSES)]
    )
    min_confidence = forms.FloatField(
        label="Confidence",
        required=False,
        min_value=0,
        max_value=1,
        widget=forms.Select(choices=[("", "Any"), *((f"{c}", f"{c:.0%} or more") for c in (0.5, 0.9, 0.99))]),
    )
    family = forms.CharField(required=False, widget=forms.HiddenInput)
    sort = forms.ChoiceField(
        required=False, choices=[(way + s, s) for s in SORTS for way in ("", "-")], widget=forms.HiddenInput
    )

    @property
    def query(self) -> Query:
        """Of the fields that are valid. The page shows the errors of the others."""
        self.is_valid()
        return Query(**{name: value for name, value in self.cleaned_data.items() if value not in ("", None)})


class TokenForm(forms.Form):
    name = forms.CharField(
        label="Name of a new token",
        max_length=100,
        widget=forms.TextInput({"placeholder": "What will use it"}),
    )
