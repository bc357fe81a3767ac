"""Users, with their quotas and tokens."""

from typing import Any

from django.conf import settings
from django.contrib import admin
from django.contrib.auth.admin import UserAdmin
from django.contrib.auth.models import User
from django.db.models import Count, Q, QuerySet, Sum
from django.http import HttpRequest

from ratvec_site.accounts.models import Quota, Token
from ratvec_site.jobs.models import ACTIVE, Job, Status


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
    inlines = [QuotaInline, TokenInline]
    list_display = [
        "username",
        "is_active",
        "is_staff",
        "active_jobs",
        "stored_proteins",
        "last_login",
    ]
    list_select_related = ["quota"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[User]:
        return (
            super()
            .get_queryset(request)
            .annotate(
                active=Count("jobs", filter=Q(jobs__status__in=ACTIVE)),
                stored=Sum("jobs__total", filter=Q(jobs__status__in=Status.values), default=0),
            )
        )

    @admin.display(ordering="active")
    def active_jobs(self, user: Any) -> str:
        return _used(user.active, getattr(user, "quota", Quota()).active_jobs, settings.MAX_ACTIVE_JOBS)

    @admin.display(ordering="stored")
    def stored_proteins(self, user: Any) -> str:
        return _used(
            user.stored, getattr(user, "quota", Quota()).stored_proteins, settings.MAX_STORED_PROTEINS
        )

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Say that their jobs go too, which Django cannot know."""
        rows, counts, permissions, protected = super().get_deleted_objects(objs, request)
        return (
            rows,
            {**counts, "jobs, with their results": Job.objects.filter(owner__in=objs).count()},
            permissions,
            protected,
        )


def _used(amount: int, own_limit: int | None, default: int) -> str:
    return f"{amount:,} of {default if own_limit is None else own_limit:,}"
