"""A read-only admin with buttons."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, cast

from django.contrib import admin, messages
from django.contrib.auth import get_permission_codename
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db.models import Model, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import URLPattern, path, reverse
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString
from django.views.decorators.http import require_POST

from classifier.errors import InputError


class Button(NamedTuple):
    label: str
    run: Callable[[Any], object]
    applies: Callable[[Any], bool]
    done: str  # The confirmation; {} is the row.


def badge(state: str) -> SafeString:
    return format_html('<span class="badge {}">{}</span>', state, state.capitalize())


class ButtonAdmin(admin.ModelAdmin):
    view_on_site = False
    change_form_template = "admin/ratvec/row.html"
    buttons: dict[str, Button] = {}
    addable = False  # By a form of its own. Whoever may add a row then sees what came of it.

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        """No row has a form to edit. The permission to change rules the buttons."""
        return False

    def has_view_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return super().has_view_permission(request, obj) or (self.addable and self.may(request, "add"))

    def has_press_permission(self, request: HttpRequest) -> bool:
        return self.may(request, "change")

    def has_module_permission(self, request: HttpRequest) -> bool:
        return self.has_view_permission(request)

    def may(self, request: HttpRequest, action: str) -> bool:
        codename = get_permission_codename(action, self.opts)
        return cast(User, request.user).has_perm(f"{self.opts.app_label}.{codename}")

    def require(self, request: HttpRequest, action: str) -> None:
        if not self.may(request, action):
            raise PermissionDenied

    def url(self, view: str, *args: object) -> str:
        return reverse(f"admin:{self.opts.app_label}_{self.opts.model_name}_{view}", args=args)

    def route(self, pattern: str, view: Callable[..., Any], name: str) -> URLPattern:
        name = f"{self.opts.app_label}_{self.opts.model_name}_{name}"
        return path(pattern, self.admin_site.admin_view(view), name=name)

    def get_urls(self) -> list[URLPattern]:
        return [self.route("<int:pk>/do/<str:name>/", require_POST(self.press), "press"), *super().get_urls()]

    def page(self, request: HttpRequest, template: str, **context: Any) -> HttpResponse:
        context |= {"opts": self.opts, "back": self.has_view_permission(request) and self.url("changelist")}
        return render(request, f"admin/ratvec/{template}", self.admin_site.each_context(request) | context)

    def get_list_display(self, request: HttpRequest) -> Any:
        @admin.display(description="Actions")
        def controls(row: Model) -> SafeString:
            return self.controls(request, row)

        return [*self.list_display, controls] if self.buttons else self.list_display

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        row = context["original"]
        context |= {"title": str(row), "subtitle": None, "controls": self.controls(request, row)}
        return super().render_change_form(request, context, *args, **kwargs)

    def controls(self, request: HttpRequest, row: Model) -> SafeString:
        """What this user may do to the row. Buttons submit the form around them, which has the CSRF token."""
        offered = (
            (self.url("press", row.pk, name), button.label)
            for name, button in self.buttons.items()
            if self.has_press_permission(request) and button.applies(row)
        )
        return format_html(
            "{} {}",
            format_html_join(" ", '<button class="button" formaction="{}">{}</button>', offered),
            format_html_join(" ", '<a class="button" href="{}">{}</a>', self.links(request, row)),
        )

    def links(self, request: HttpRequest, row: Any) -> Iterator[tuple[str, str]]:
        """Addresses and labels, to stand beside the buttons."""
        yield from ()

    def press(self, request: HttpRequest, pk: int, name: str) -> HttpResponse:
        if name not in self.buttons:
            raise Http404
        self.apply(request, self.buttons[name], row := get_object_or_404(self.model, pk=pk))
        return redirect(self.after_press(row))

    def after_press(self, row: Any) -> str:
        return self.url("changelist")

    def apply(self, request: HttpRequest, button: Button, row: Model) -> None:
        self.require(request, "change")
        try:
            button.run(row)
        except InputError as error:
            messages.error(request, f"Nothing was done to {row}. {error}")
        else:
            self.log_change(request, row, button.label)
            messages.success(request, button.done.format(row))

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> tuple[list[str], dict, set, list[str]]:
        """The rows alone: what hangs on a job may be thousands of chunks."""
        obstacles = [obstacle for row in objs if (obstacle := self.obstacle_to_deleting(row))]
        return [str(row) for row in objs], {self.opts.verbose_name_plural: len(objs)}, set(), obstacles

    def obstacle_to_deleting(self, row: Any) -> str:
        return ""

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet) -> None:
        for row in queryset:
            self.delete_model(request, row)
