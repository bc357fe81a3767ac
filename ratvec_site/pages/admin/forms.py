import uuid
from collections.abc import Iterator
from typing import Any, cast

from django import forms
from django.contrib.auth.models import User
from django.core.files.uploadedfile import UploadedFile
from django.http import HttpRequest

from classifier.core.references import Choice
from classifier.model import METHODS
from ratvec_site.catalogue.builds import Files, Role, Upload
from ratvec_site.catalogue.models import NAME_LENGTH, Build, ModelVersion, valid_name

_ROLES = {"reference": "", "labels": " (label table)", "families": " (family table)"}


def _name() -> forms.CharField:
    """The browser checks it too, since a form that comes back has lost its files."""
    checked = {
        "pattern": r"[A-Za-z0-9][A-Za-z0-9._\-]*",
        "title": valid_name.message,
        "maxlength": NAME_LENGTH,
    }
    return forms.CharField(
        validators=[valid_name],
        widget=forms.TextInput(checked),
        help_text="A name already in use gets its next version.",
    )


class FilesInput(forms.FileInput):
    allow_multiple_selected = True


class FilesField(forms.FileField):
    widget = FilesInput

    def clean(self, data: Any, initial: Any = None) -> list[UploadedFile]:
        clean_one = super().clean
        return [cleaned for file in data or [None] if (cleaned := clean_one(file))]


class AddingForm(forms.Form):
    """It adds a model, which only those who may switch models can make the default."""

    def __init__(self, request: HttpRequest, **initial: Any) -> None:
        posted = request.method == "POST"
        super().__init__(request.POST if posted else None, request.FILES if posted else None, initial=initial)
        if cast(User, request.user).has_perm("catalogue.change_modelversion"):
            self.fields["make_default"] = forms.BooleanField(
                required=False, help_text="New jobs that name no model will use it."
            )

    @property
    def make_default(self) -> bool:
        return bool(self.cleaned_data.get("make_default"))


class ImportForm(AddingForm):
    name = _name()
    archive = forms.FileField(help_text="The zip file that Export writes, here or on another service.")


class BuildForm(AddingForm):
    # Sent twice, one build.
    key = forms.UUIDField(required=False, initial=uuid.uuid4, widget=forms.HiddenInput)
    name = _name()
    keep = forms.MultipleChoiceField(
        label="Uploaded files",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="Untick a file to leave it out.",
    )
    references = FilesField(
        label="Reference files",
        help_text="One or more, compressed or not: a database's FASTA as it is distributed, a HMMER library, "
        "a UniProt table or flat file, alignments, or a workbook.",
    )
    labels = forms.FileField(
        label="Label table",
        required=False,
        help_text="Optional. A spreadsheet, a text table or another tool's output, with each protein's id "
        "and family. It replaces the labels in the headers.",
    )
    families = forms.FileField(
        label="Family table",
        required=False,
        help_text="Optional. The columns family and name, and optionally description, clan and parent; "
        "or Pfam-A.clans.tsv.gz, or AMRFinderPlus's fam.tsv.",
    )
    method = forms.ChoiceField(
        choices=[(method, method) for method in METHODS],
        help_text="“paper” is the published pipeline: less accurate, and it assigns every protein.",
    )
    source = forms.CharField(
        required=False, max_length=200, help_text="Shown to users. The files' names, if left empty."
    )

    def __init__(self, request: HttpRequest, build: Build) -> None:
        """`build` is a new one, or one that is to be changed."""
        self._base, self._uploads = build.base, [Upload(*each) for each in build.uploads]
        source = build.source.get("name", "")
        super().__init__(
            request,
            name=build.name,
            method=build.method,
            make_default=build.make_default,
            keep=[each.stored for each in self._uploads],
            source="" if source == _source_name(self._base, self._uploads) else source,
        )
        if self._uploads:
            keep = cast(forms.MultipleChoiceField, self.fields["keep"])
            keep.choices = [(each.stored, each.name + _ROLES[each.role]) for each in self._uploads]
            self.fields["references"].required = False
        else:
            del self.fields["keep"]

    def clean(self) -> None:
        if not self.errors and not any(each.role == "reference" for each in self._all_uploads()):
            self.add_error("references", "Keep a reference file, or give another.")

    @property
    def uploads(self) -> Files:
        data = self.cleaned_data
        uploads: list[tuple[Role, UploadedFile]] = [("reference", file) for file in data["references"]]
        uploads += [("labels", data["labels"]), ("families", data["families"])]
        return [(role, file) for role, file in uploads if file]

    @property
    def settings(self) -> dict[str, Any]:
        """The fields of its build."""
        data = self.cleaned_data
        source = {"name": data["source"] or _source_name(self._base, self._all_uploads())}
        return {
            "name": data["name"],
            "method": data["method"],
            "make_default": self.make_default,
            "source": source,
        }

    def _all_uploads(self) -> list[Upload]:
        kept = [each for each in self._uploads if each.stored in self.cleaned_data["keep"]]
        return kept + [Upload(role, str(file.name), "") for role, file in self.uploads]


def _source_name(base: ModelVersion | None, uploads: list[Upload]) -> str:
    names = [base.source.get("name") or str(base)] if base else []
    return ", ".join(names + [each.name for each in uploads if each.role == "reference"])


class LayoutForm(forms.Form):
    """A list of choices for each option that the files leave open, and a pattern for their headers."""

    TITLES = {
        "id_column": "Ids",
        "family_column": "Families",
        "header_pattern": "Families in the headers",
        "family_from_filename": "Families by file",
        "family_separator": "A cell with several names is",
        "sheet": "Sheet",
    }

    own_pattern = forms.CharField(
        label="Your own pattern for the headers",
        required=False,
        max_length=500,
        help_text=r"A regular expression with groups named id and family: (?P<id>\S+) \[(?P<family>.+)\]. "
        "Other named groups become annotations.",
    )

    def __init__(self, build: Build, data: Any = None) -> None:
        self._layout = build.layout
        self._choices: dict[str, dict[str, Choice]] = {}
        for choice in (Choice(**each) for each in build.preview.get("choices", [])):
            value = choice.value or "yes"
            offered = self._choices.setdefault(choice.option, {})
            if choice.taken or value not in offered:
                offered[value] = choice
        pattern = build.layout.get("header_pattern", "")
        own = "" if pattern in self._choices.get("header_pattern", {}) else pattern
        super().__init__(data, initial={"own_pattern": own})
        for option, offered in self._choices.items():
            self.fields[option] = forms.ChoiceField(
                choices=[(each, each) for each in offered], required=False
            )

    def groups(self) -> Iterator[tuple[str, str, dict[str, Choice]]]:
        return (
            (option, self.TITLES.get(option, option), offered) for option, offered in self._choices.items()
        )

    @property
    def layout(self) -> dict[str, Any]:
        """Only what was changed is set, since each file may have told its own columns."""
        layout = dict(self._layout)
        changed = {
            option: True if option == "family_from_filename" else value
            for option, offered in self._choices.items()
            if (value := self.cleaned_data[option]) and not offered[value].taken
        }
        if "own_pattern" in self.changed_data:
            changed["header_pattern"] = self.cleaned_data["own_pattern"] or changed.get("header_pattern", "")
        if changed.keys() & {"family_column", "header_pattern"}:
            layout.pop("family_from_filename", None)
        elif "family_from_filename" in changed:
            layout |= {"family_column": "", "header_pattern": ""}
        return layout | changed
