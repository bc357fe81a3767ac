from typing import Any

from django.contrib import admin, messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern

from classifier.errors import InputError
from ratvec_site.catalogue import builds
from ratvec_site.catalogue.models import Build
from ratvec_site.jobs.models import Worker
from ratvec_site.leases import State
from ratvec_site.pages.admin.base import Button, ButtonAdmin, badge
from ratvec_site.pages.admin.forms import BuildForm, FetchForm


@admin.register(Build)
class BuildAdmin(ButtonAdmin):
    list_display = ["__str__", "status", "outcome", "created_at", "controls"]
    list_select_related = ["model"]
    fields = ["name"]
    change_list_template = "admin/ratvec/catalogue.html"
    change_form_template = "admin/ratvec/build.html"
    buttons = {
        "cancel": Button("Cancel", builds.cancel, lambda build: build.active, "{} is cancelled."),
        "retry": Button(
            "Retry",
            builds.retry,
            lambda build: build.state in (State.FAILED, State.CANCELLED),
            "{} is queued again.",
        ),
    }

    @admin.display(ordering="state")
    def status(self, build: Build) -> str:
        return badge(build.state)

    def outcome(self, build: Build) -> str:
        if build.state == State.RUNNING:
            return f"{build.share:.0%} {build.step}"
        return str(build.model or build.error)

    def get_urls(self) -> list[URLPattern]:
        return [self.route("fetch/", self.fetch_view, "fetch"), *super().get_urls()]

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        self.require(request, "add")
        form = BuildForm(request.POST or None, request.FILES or None)
        if form.is_valid():
            try:
                builds.submit(build := form.build, form.uploads)
                return self._started(request, build)
            except InputError as error:
                form.add_error(None, str(error))
        about = "The build runs in the background, beside classification."
        return self.page(request, "form.html", title="Build a model", about=about, form=form, submit="Build")

    def fetch_view(self, request: HttpRequest) -> HttpResponse:
        self.require(request, "add")
        form = FetchForm(request.POST or None, initial={"make_default": True})
        if form.is_valid():
            try:
                return self._started(request, builds.fetch_swissprot(form.cleaned_data["make_default"]))
            except InputError as error:
                messages.error(request, str(error))
                return redirect(self.url("changelist"))
        about = (
            "A worker downloads every reviewed protein with a Pfam family from UniProt, and the "
            "families' names and clans from Pfam, and builds their model. It needs internet access and up "
            "to 8 GB of memory. Classification goes on meanwhile."
        )
        return self.page(
            request, "form.html", title="Fetch Swiss-Prot", about=about, form=form, submit="Fetch and build"
        )

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        build = context["original"]
        context |= {"title": str(build), "subtitle": None, "controls": self.controls(build)}
        context["workers"] = Worker.objects.live().exists()
        return super().render_change_form(request, context, *args, **kwargs)

    def delete_model(self, request: HttpRequest, obj: Build) -> None:
        builds.delete(obj)

    def _started(self, request: HttpRequest, build: Build) -> HttpResponse:
        self.log_addition(request, build, "Queued")
        return redirect(self.url("change", build.pk))
