import uuid
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from django.contrib import admin, messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import URLPattern
from django.views.decorators.http import require_POST

from classifier.errors import InputError
from ratvec_site.catalogue import builds
from ratvec_site.catalogue.measures import measures
from ratvec_site.catalogue.models import Build, Kind, ModelVersion
from ratvec_site.jobs.models import Worker
from ratvec_site.leases import State
from ratvec_site.pages.admin.base import Button, ButtonAdmin, badge
from ratvec_site.pages.admin.forms import AddingForm, BuildForm, LayoutForm
from ratvec_site.refusals import WrongState

FETCHES = {
    Kind.PFAM: "The complete model. A worker downloads the profiles and clans of all Pfam families, and "
    "Swiss-Prot's proteins with their functions as neighbours. It needs internet access and up to 12 GB of "
    "memory.",
    Kind.SWISSPROT: "A worker downloads every reviewed protein with a Pfam family from UniProt, and the "
    "families' names and clans from Pfam. It needs internet access and up to 8 GB of memory. Without Pfam's "
    "profiles, the model finds fewer remote members.",
}


@admin.register(Build)
class BuildAdmin(ButtonAdmin):
    list_display = ["__str__", "status", "outcome", "created_at"]
    list_select_related = ["model", "base"]
    fields = ["name"]
    addable = True
    change_list_template = "admin/ratvec/catalogue.html"
    change_form_template = "admin/ratvec/build.html"
    buttons = {
        "cancel": Button("Cancel", builds.cancel, lambda build: build.active, "{} is cancelled."),
        "retry": Button("Retry", builds.retry, lambda build: build.stopped, "{} is queued again."),
    }

    @admin.display(ordering="state")
    def status(self, build: Build) -> str:
        return badge(build.status)

    def outcome(self, build: Build) -> str:
        if build.state == State.RUNNING:
            return f"{build.share:.0%} {build.step}"
        return "It starts when you confirm it." if build.previewed else str(build.model or build.error)

    def links(self, request: HttpRequest, row: Build) -> Iterator[tuple[str, str]]:
        if self.may(request, "add") and _changeable(row):
            yield self.url("edit", row.pk), "Change files"

    def after_press(self, row: Build) -> str:
        return self.url("change", row.pk)

    def get_urls(self) -> list[URLPattern]:
        return [
            self.route("fetch/", self.fetch_view, "fetch"),
            self.route("fetch/<str:kind>/", self.fetch_view, "fetch"),
            self.route("<int:pk>/edit/", self.edit_view, "edit"),
            self.route("<int:pk>/answer/", require_POST(self.answer_view), "answer"),
            *super().get_urls(),
        ]

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        self.require(request, "add")
        build = Build(confirmed=False)
        if (pk := request.GET.get("base", "")).isdecimal():
            build.base = base = get_object_or_404(ModelVersion, pk=pk[:18])
            build.name, build.method = base.name, base.method
        form = BuildForm(request, build)
        if form.is_valid():
            build = Build(base=build.base, confirmed=False, **form.settings)
            build.key = form.cleaned_data["key"] or uuid.uuid4()
            try:
                return self._started(request, builds.submit(build, form.uploads))
            except InputError as error:
                form.add_error(None, str(error))
        return self._build_form(request, form, build)

    def edit_view(self, request: HttpRequest, pk: int) -> HttpResponse:
        self.require(request, "add")
        build = get_object_or_404(Build, pk=pk)
        if not _changeable(build):
            return redirect(self.url("change", pk))
        form = BuildForm(request, build)
        if form.is_valid():
            try:
                builds.revise(build, form.cleaned_data.get("keep", []), form.uploads, **form.settings)
            except WrongState:
                pass  # A second click. The build's page shows what the first did.
            except InputError as error:
                messages.error(request, str(error))
            return redirect(self.url("change", pk))
        return self._build_form(request, form, build)

    def answer_view(self, request: HttpRequest, pk: int) -> HttpResponse:
        self.require(request, "add")
        build = get_object_or_404(Build, pk=pk)
        if build.previewed and (form := LayoutForm(build, request.POST)).is_valid():
            with suppress(WrongState):
                builds.answer(build, form.layout, confirmed="build" in request.POST)
        return redirect(self.url("change", pk))

    def fetch_view(self, request: HttpRequest, kind: str = Kind.SWISSPROT) -> HttpResponse:
        self.require(request, "add")
        if kind not in FETCHES:
            raise Http404
        form, source = AddingForm(request, make_default=True), Kind(kind)
        if form.is_valid():
            return self._started(request, builds.fetch(source, form.make_default))
        about = f"{FETCHES[source]} Classification goes on meanwhile."
        return self.page(
            request,
            "form.html",
            title=f"Fetch {source.label}",
            about=about,
            form=form,
            submit="Fetch and build",
        )

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        build = context["original"]
        context |= {"workers": Worker.objects.live().exists(), "layout": LayoutForm(build)}
        context["measures"] = measures(build.model) if build.model else {}
        return super().render_change_form(request, context, *args, **kwargs)

    def delete_model(self, request: HttpRequest, obj: Build) -> None:
        builds.delete(obj)

    def _build_form(self, request: HttpRequest, form: BuildForm, build: Build) -> HttpResponse:
        title = f"Add proteins to {build.base}" if build.base else "Build a model"
        about = f"The new model holds all of {build.base}, which stays as it is, and these files. " * bool(
            build.base
        )
        about += "You see what the files give, and can choose their columns, before the build starts."
        return self.page(request, "form.html", title=title, about=about, form=form, submit="Preview")

    def _started(self, request: HttpRequest, build: Build) -> HttpResponse:
        self.log_addition(request, build, "Queued")
        return redirect(self.url("change", build.pk))


def _changeable(build: Build) -> bool:
    return build.kind == Kind.FILES and (build.stopped or build.previewed)
