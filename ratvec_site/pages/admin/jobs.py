"""Jobs and workers. Staff manage a job by its number, and see neither its link nor its content."""

from dataclasses import asdict
from functools import partial
from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from ratvec_site.jobs import operations
from ratvec_site.jobs.models import Job, Status, Worker
from ratvec_site.ops import sweep
from ratvec_site.pages.admin.base import Button, ButtonAdmin, badge
from ratvec_site.pages.templatetags.wording import roughly


@admin.register(Job)
class JobAdmin(ButtonAdmin):
    list_display = ["__str__", "state", "progress", "account", "model", "created_at"]
    list_filter = ["status", "model", "owner"]
    list_select_related = ["owner", "model"]
    fields = ["number", "state", "progress", "error", "account", "model", "chosen_options"]
    fields += ["created_at", "started_at", "ended_at", "expires_at", "program_version"]
    search_fields = ["=number", "owner__username"]
    search_help_text = "A job's number, as the logs give it, or a user's name."
    actions = ["cancel_selected", "retry_selected"]
    buttons = {
        "cancel": Button("Cancel", operations.cancel, lambda job: job.active, "{} is cancelled."),
        "retry": Button(
            "Retry",
            partial(operations.retry, within_quota=False),
            lambda job: job.status in (Status.FAILED, Status.CANCELLED),
            "{} is queued again.",
        ),
    }

    @admin.display(description="Status", ordering="status")
    def state(self, job: Job) -> str:
        return badge(job.status)

    @admin.display(description="Records", ordering="total")
    def progress(self, job: Job) -> str:
        if place := job.queue_place:
            return f"{job.total:,}; place {place:,} in the queue"
        left = "" if job.seconds_left is None else f"; {roughly(job.seconds_left)} left"
        return f"{job.total:,}" if job.status == Status.FINISHED else f"{job.done:,} of {job.total:,}{left}"

    @admin.display(description="Owner", ordering="owner__username")
    def account(self, job: Job) -> str:
        return str(job.owner or "-")

    @admin.display(description="Options")
    def chosen_options(self, job: Job) -> str:
        return ", ".join(f"{name}: {value}" for name, value in asdict(job.options).items())

    @admin.action(description="Cancel selected jobs", permissions=["press"])
    def cancel_selected(self, request: HttpRequest, jobs: QuerySet[Job]) -> None:
        for job in jobs:
            self.apply(request, self.buttons["cancel"], job)

    @admin.action(description="Retry selected jobs", permissions=["press"])
    def retry_selected(self, request: HttpRequest, jobs: QuerySet[Job]) -> None:
        for job in jobs:
            self.apply(request, self.buttons["retry"], job)

    def lookup_allowed(self, lookup: str, value: Any, request: HttpRequest | None = None) -> bool:
        """Django would filter by any column, and so spell out a secret id letter by letter."""
        return lookup in ("status__exact", "model__id__exact", "owner__id__exact", "owner__isnull")

    def delete_model(self, request: HttpRequest, obj: Job) -> None:
        operations.delete(obj)


@admin.register(Worker)
class WorkerAdmin(ButtonAdmin):
    list_display = [
        "__str__",
        "status",
        "processes",
        "working_on",
        "program_version",
        "started_at",
        "seen_at",
    ]
    list_display_links = None
    ordering = ["host", "started_at"]

    def status(self, worker: Worker) -> str:
        return badge("live" if Worker.objects.live().filter(pk=worker.pk).exists() else "silent")

    def working_on(self, worker: Worker) -> str:
        return "; ".join(map(str, sweep.running(worker_key=worker.key))) or "Nothing"

    def has_delete_permission(self, request: HttpRequest, obj: Worker | None = None) -> bool:
        return False
