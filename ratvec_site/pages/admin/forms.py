from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile

from classifier.model import METHODS
from ratvec_site.catalogue.builds import Role
from ratvec_site.catalogue.models import Build, valid_name


def _name() -> forms.CharField:
    return forms.CharField(validators=[valid_name], help_text="A name already in use gets its next version.")


def _make_default() -> forms.BooleanField:
    return forms.BooleanField(required=False, help_text="New jobs that name no model will use it.")


class FilesInput(forms.FileInput):
    allow_multiple_selected = True


class FilesField(forms.FileField):
    widget = FilesInput

    def clean(self, data: Any, initial: Any = None) -> list[UploadedFile]:
        clean_one = super().clean
        return [clean_one(file) for file in data or [None]]


class BuildForm(forms.Form):
    name = _name()
    references = FilesField(
        label="Reference files",
        help_text="One or more, compressed or not: FASTA with the family as each header's second word, "
        "a UniProt table or flat file, Pfam's FASTA or seed alignments, or SCOPe.",
    )
    labels = forms.FileField(
        label="Label table",
        required=False,
        help_text="Optional. A spreadsheet or text table with the columns id and family, and optionally "
        "start and end. It replaces the labels in the headers.",
    )
    families = forms.FileField(
        label="Family table",
        required=False,
        help_text="Optional. The columns family and name, and optionally description and clan; "
        "or Pfam-A.clans.tsv.gz.",
    )
    method = forms.ChoiceField(
        choices=[(method, method) for method in METHODS],
        help_text="“paper” is the published pipeline: less accurate, and it assigns every protein.",
    )
    source = forms.CharField(
        required=False, max_length=200, help_text="Shown to users. The files' names, if left empty."
    )
    make_default = _make_default()

    @property
    def build(self) -> Build:
        data = self.cleaned_data
        source = {"name": data["source"] or ", ".join(file.name for file in data["references"])}
        return Build(
            name=data["name"], method=data["method"], make_default=data["make_default"], source=source
        )

    @property
    def uploads(self) -> list[tuple[Role, UploadedFile]]:
        data = self.cleaned_data
        uploads: list[tuple[Role, UploadedFile]] = [("reference", file) for file in data["references"]]
        uploads += [("labels", data["labels"]), ("families", data["families"])]
        return [(role, file) for role, file in uploads if file]


class FetchForm(forms.Form):
    make_default = _make_default()


class ImportForm(forms.Form):
    name = _name()
    archive = forms.FileField(help_text="The zip file that Export writes, here or on another service.")
    make_default = _make_default()
