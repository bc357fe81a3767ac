"""Users, with their quotas and tokens."""

from typing import Any

from django.contrib import admin
from django.contrib.auth.admin import UserAdmin
from django.contrib.auth.forms import AdminPasswordChangeForm, UserChangeForm
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db.models import Count, Q, QuerySet, Sum
from django.http import HttpRequest
from django.template.defaultfilters import filesizeformat

from ratvec_site.accounts import administrators
from ratvec_site.accounts.models import Quota, Token
from ratvec_site.jobs import quotas
from ratvec_site.jobs.models import ACTIVE, Job, Status

_KEEP_ONE = "The service would be left without an administrator. Make someone else one first."


class AccountForm(UserChangeForm):
    def clean(self) -> dict[str, Any] | None:
        demoted = not all(self.cleaned_data.get(right) for right in administrators.RIGHTS)
        if demoted and administrators.is_last(self.instance):
            raise ValidationError(_KEEP_ONE)
        return super().clean()


class PasswordForm(AdminPasswordChangeForm):
    def clean(self) -> dict[str, Any] | None:
        if self.cleaned_data.get("usable_password") == "false" and administrators.is_last(self.user):
            raise ValidationError({"usable_password": _KEEP_ONE})
        return super().clean()


class QuotaInline(admin.StackedInline):
    model = Quota


class TokenInline(admin.TabularInline):
    """Staff may revoke a token, but only its user makes one."""

    model = Token
    fields = readonly_fields = ("name", "created_at", "used_at")

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


admin.site.unregister(User)


@admin.register(User)
class AccountAdmin(UserAdmin):
    form, change_password_form = AccountForm, PasswordForm
    inlines = [QuotaInline, TokenInline]
    list_display = [
        "username",
        "is_active",
        "is_staff",
        "active_jobs",
        "stored_proteins",
        "storage",
        "last_login",
    ]
    list_select_related = ["quota"]

    def get_fieldsets(self, request: HttpRequest, obj: User | None = None) -> Any:
        """The password's field is a button that resets it."""
        fieldsets = super().get_fieldsets(request, obj)
        if obj and not self.has_change_permission(request, obj):
            return [(None, {"fields": ["username"]}), *fieldsets[1:]]
        return fieldsets

    def get_queryset(self, request: HttpRequest) -> QuerySet[User]:
        return (
            super()
            .get_queryset(request)
            .annotate(
                active=Count("jobs", filter=Q(jobs__status__in=ACTIVE)),
                stored=Sum("jobs__total", filter=Q(jobs__status__in=Status.values), default=0),
                size=Sum("jobs__bytes", filter=Q(jobs__status__in=Status.values), default=0),
            )
        )

    @admin.display(ordering="active")
    def active_jobs(self, user: Any) -> str:
        return f"{user.active:,} of {quotas.limits(user).active_jobs:,}"

    @admin.display(ordering="stored")
    def stored_proteins(self, user: Any) -> str:
        return f"{user.stored:,} of {quotas.limits(user).stored_proteins:,}"

    @admin.display(ordering="size")
    def storage(self, user: Any) -> str:
        return f"{filesizeformat(user.size)} of {filesizeformat(quotas.limits(user).stored_bytes)}"

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Say that their jobs go too, which Django cannot know."""
        rows, counts, permissions, protected = super().get_deleted_objects(objs, request)
        if (everyone := set(administrators.everyone())) and everyone <= set(objs):
            protected = [*protected, _KEEP_ONE]
        return (
            rows,
            {**counts, "jobs, with their results": Job.objects.filter(owner__in=objs).count()},
            permissions,
            protected,
        )
