from collections.abc import Sequence
from typing import IO, Any, get_args

from django import forms
from django.contrib.auth.forms import PasswordChangeForm
from django.contrib.auth.models import User
from django.core.files import File
from django.forms.utils import flatatt
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from classifier.core.options import OPTIONS, Option
from classifier.output.predictions import Status
from ratvec_site.jobs import submission
from ratvec_site.jobs.models import NAME_LENGTH
from ratvec_site.jobs.table import FILTERS, SORTS, Query

STATUSES = get_args(Status)
MAIN_OPTIONS = ("neighbours", "sensitive")  # The form shows the others on request.
LONGEST_PATH = 500


def option_field(option: Option) -> forms.Field:
    common: dict[str, Any] = {"required": False, "initial": option.default}
    if option.kind is bool:
        return forms.BooleanField(**common)
    if option.choices:
        choices = [("", "Automatic"), *((choice, str(choice).capitalize()) for choice in option.choices)]
        return forms.TypedChoiceField(choices=choices, coerce=lambda text: option.kind(text), **common)
    if option.bounds:
        common["widget"] = forms.NumberInput({"placeholder": "{:g} to {:g}".format(*option.bounds)})
    common["min_value"], common["max_value"] = option.bounds or (None, None)
    return (forms.IntegerField if option.kind is int else forms.FloatField)(**common)


class SampleSelect(forms.Select):
    """Django renders two templates for each option, and a job may have thousands of samples."""

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        chosen = set(self.format_value(value))
        options = ((own, " selected" * (str(own) in chosen), label) for own, label in self.choices)
        attrs = self.build_attrs(self.attrs, attrs) | {"name": name, "multiple": self.allow_multiple_selected}
        listed = format_html_join("", '<option value="{}"{}>{}</option>', options)
        return format_html("<select{}>{}</select>", flatatt(attrs), listed)


class SamplesSelect(SampleSelect, forms.SelectMultiple):
    pass


class SubmitForm(forms.Form):
    """`submission.submit` judges the sequences and the model, as it does for the API."""

    sequences = forms.CharField(required=False, strip=False)
    paths = forms.JSONField(required=False)  # Of the files in a folder, since Django keeps only their names.
    model = forms.CharField(required=False)
    name = forms.CharField(
        label="Job name",
        required=False,
        max_length=NAME_LENGTH,
        widget=forms.TextInput({"placeholder": "Optional"}),
    )

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        for name, option in OPTIONS.items():
            self.fields[name] = option_field(option)
            self.fields[name].help_text = "" if name in MAIN_OPTIONS else f"{option.help}."

    def clean(self) -> None:
        files, text = self.files.getlist("file"), self.cleaned_data.get("sequences", "").strip()
        if files and text:
            raise forms.ValidationError("There is both a file and pasted text. Remove one of them.")
        if not (files or text or self.errors):
            raise forms.ValidationError("Choose a file, or paste some sequences.")

    @property
    def further_options(self) -> list[forms.BoundField]:
        return [self[name] for name in OPTIONS if name not in MAIN_OPTIONS]

    @property
    def has_further_options(self) -> bool:
        return any(field.value() not in ("", None, False) for field in self.further_options)

    @property
    def uploads(self) -> list[IO[bytes]]:
        files: list[Any] = self.files.getlist("file")
        paths = self.cleaned_data["paths"]
        if isinstance(paths, list) and len(paths) == len(files):
            names = ("".join(filter(str.isprintable, str(path)))[-LONGEST_PATH:] for path in paths)
            files = list(map(File, files, names))
        return files or [submission.pasted(self.cleaned_data["sequences"])]

    @property
    def options(self) -> dict[str, Any]:
        data = self.cleaned_data
        return {name: data[name] for name in ("model", "name", *OPTIONS) if data[name] not in ("", None)}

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
        widget=forms.SearchInput({"placeholder": "Id, family or function"}),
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
    sort = forms.ChoiceField(
        required=False, choices=[(way + s, s) for s in SORTS for way in ("", "-")], widget=forms.HiddenInput
    )

    def __init__(self, data: Any, samples: Sequence[str] = ()) -> None:
        super().__init__(data)
        for name in FILTERS:
            self.fields[name] = forms.CharField(required=False, strip=False, widget=forms.HiddenInput)
        if len(samples) > 1:
            self.fields["sample"].widget = SampleSelect(choices=[("", "Any"), *((s, s) for s in samples)])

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


class GroupsForm(forms.Form):
    """Two groups of samples. An address holds them as a letter for each sample, in the order of input."""

    a = forms.TypedMultipleChoiceField(label="Group A", coerce=int, widget=SamplesSelect)
    b = forms.TypedMultipleChoiceField(label="Group B", coerce=int, widget=SamplesSelect, required=False)

    def __init__(self, data: Any, names: Sequence[str], order: Sequence[int], **keywords: Any) -> None:
        super().__init__(data, **keywords)
        self._samples = range(len(names))
        for field in self.fields.values():
            assert isinstance(field, forms.ChoiceField)
            field.choices = [(sample, names[sample]) for sample in order]
            field.widget.attrs["size"] = min(len(names), 10)

    def clean(self) -> None:
        a, b = (set(self.cleaned_data.get(group, ())) for group in "ab")
        if a & b:
            raise forms.ValidationError("A sample is in both groups. Take it out of one.")
        if len(a) == len(self._samples):
            raise forms.ValidationError("Group A has every sample. Leave some for group B.")

    @property
    def letters(self) -> str:
        a = set(self.cleaned_data["a"])
        b = set(self.cleaned_data["b"]) or set(self._samples)
        return "".join("a" if sample in a else "b" if sample in b else "-" for sample in self._samples)


class PasswordForm(PasswordChangeForm):
    def __init__(self, user: User, *arguments: Any, **keywords: Any) -> None:
        super().__init__(user, *arguments, **keywords)
        if user.tokens.exists():  # type: ignore[attr-defined]
            self.fields["revoke"] = forms.BooleanField(
                label="Revoke my API tokens too",
                required=False,
                help_text="Otherwise they go on working. Do so if someone else may have had access.",
            )
