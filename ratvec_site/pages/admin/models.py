import tempfile
from collections.abc import Iterator
from functools import partial
from typing import cast

from django.conf import settings
from django.contrib import admin, messages
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.http import FileResponse, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.urls import URLPattern, reverse
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from classifier.errors import InputError, ModelError
from ratvec_site import turns
from ratvec_site.catalogue import versions
from ratvec_site.catalogue.measures import compare, measures
from ratvec_site.catalogue.models import Build, Kind, ModelVersion
from ratvec_site.jobs.models import Job
from ratvec_site.pages.admin.base import Button, ButtonAdmin, badge
from ratvec_site.pages.admin.forms import ImportForm


@admin.register(ModelVersion)
class ModelVersionAdmin(ButtonAdmin):
    list_display = ["label", "status", "size", "accuracy", "false_assignments", "job_count"]
    fields = ["label", "status", "origin", "method", "size", "accuracy", "false_assignments", "report"]
    fields += ["checksum", "created_at", "job_count", "public_page"]
    addable = True
    actions = ["compare_selected"]
    change_list_template = "admin/ratvec/catalogue.html"
    buttons = {
        "default": Button(
            "Make default",
            versions.make_default,
            lambda model: model.state == "offered",
            "Model {} is now the default.",
        ),
        "roll-back": Button(
            "Roll back",
            versions.roll_back,
            lambda model: model.is_default and bool(versions.previous_default()),
            "Rolled back from {} to the previous default.",
        ),
        "retire": Button(
            "Retire",
            versions.retire,
            lambda model: model.state == "offered",
            "Model {} is retired. Its jobs still open.",
        ),
        "reinstate": Button(
            "Reinstate", versions.reinstate, lambda model: model.retired, "Model {} is on offer again."
        ),
    }

    @admin.display(description="Model", ordering="name")
    def label(self, model: ModelVersion) -> str:
        return str(model)

    def status(self, model: ModelVersion) -> str:
        return format_html("{} {}", badge(model.state), badge("outdated") if model.outdated else "")

    @admin.display(description="Holds", ordering="proteins")
    def size(self, model: ModelVersion) -> str:
        return format_html_join("", "<div>{}</div>", zip(model.size.split(", ")))

    def accuracy(self, model: ModelVersion) -> str:
        return str(measures(model).get("accuracy", "-"))

    def false_assignments(self, model: ModelVersion) -> str:
        return str(measures(model).get("false_assignments", "-"))

    @admin.display(description="Jobs")
    def job_count(self, model: ModelVersion) -> int:
        return Job.with_hidden.filter(model=model).count()

    def public_page(self, model: ModelVersion) -> SafeString:
        return format_html('<a href="{}">Its figures and families</a>', model.get_absolute_url())

    def report(self, model: ModelVersion) -> str:
        try:
            lines = model.open().manifest["report"]
        except ModelError as error:
            return str(error)
        return format_html_join("", "<p>{}</p>", ([line] for line in lines)) or "No duplicates or conflicts."

    def links(self, request: HttpRequest, row: ModelVersion) -> Iterator[tuple[str, str]]:
        if cast(User, request.user).has_perm("catalogue.add_build"):
            yield f"{reverse('admin:catalogue_build_add')}?base={row.pk}", "Add proteins"
        if self.has_press_permission(request):
            yield self.url("export", row.pk), "Export"

    def get_urls(self) -> list[URLPattern]:
        return [
            self.route("compare/", self.compare_view, "compare"),
            self.route("import/", self.import_view, "import"),
            self.route("<int:pk>/export/", self.export_view, "export"),
            *super().get_urls(),
        ]

    @admin.action(description="Compare selected models")
    def compare_selected(self, request: HttpRequest, models: QuerySet[ModelVersion]) -> HttpResponse:
        return self._comparison(request, models)

    def compare_view(self, request: HttpRequest) -> HttpResponse:
        return self._comparison(request, ModelVersion.objects.filter(retired=False))

    def import_view(self, request: HttpRequest) -> HttpResponse:
        self.require(request, "add")
        form = ImportForm(request)
        if form.is_valid():
            data = form.cleaned_data
            try:
                model = versions.register_archive(data["archive"], data["name"], form.make_default)
            except InputError as error:
                form.add_error("archive", str(error))
            else:
                self.log_addition(request, model, "Imported")
                messages.success(request, model.announcement)
                return redirect(self.url("changelist"))
        about = "Every byte is verified before the model is offered."
        return self.page(
            request, "form.html", title="Import a model", about=about, form=form, submit="Import"
        )

    def export_view(self, request: HttpRequest, pk: int) -> HttpResponseBase:
        self.require(request, "change")  # The archive holds the whole reference.
        model = get_object_or_404(ModelVersion, pk=pk)
        archive = tempfile.TemporaryFile(dir=settings.FILE_UPLOAD_TEMP_DIR)  # noqa: SIM115 (the response closes it)
        try:
            with turns.aside():
                versions.export(model, archive)
        except ModelError as error:
            archive.close()
            messages.error(request, f"Cannot export {model}. {error}")
            return redirect(self.url("changelist"))
        archive.seek(0)
        response = FileResponse(archive, as_attachment=True, filename=model.archive_name)
        response.streaming_content = turns.over(iter(partial(archive.read, 1 << 18), b""))
        return response

    def obstacle_to_deleting(self, row: ModelVersion) -> str:
        if row.is_default:
            return f"{row} is the default. Make another model the default first."
        if jobs := self.job_count(row):
            return f"Jobs that use {row}: {jobs:,}. Retire it instead, and delete it once they have expired."
        if build := Build.objects.filter(base=row, kind=Kind.FILES).first():
            return f"{build} adds proteins to {row}. Finish or delete that build first."
        return ""

    def delete_model(self, request: HttpRequest, obj: ModelVersion) -> None:
        versions.delete(obj)

    def _comparison(self, request: HttpRequest, models: QuerySet[ModelVersion]) -> HttpResponse:
        """Open to all staff: it says no more than the models' own pages."""
        return self.page(
            request, "compare.html", title="Compare models", models=models, lines=compare(list(models))
        )
