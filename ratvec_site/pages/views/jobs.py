"""A caller's jobs, one job, and one of its proteins."""

from collections.abc import Callable
from functools import partial
from typing import Any
from uuid import UUID

from django.conf import settings
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from classifier.output.formats import FORMATS
from ratvec_site.accounts.callers import Caller
from ratvec_site.jobs import access, operations, results
from ratvec_site.jobs.models import Job, Status, Worker
from ratvec_site.pages import evidence, overview
from ratvec_site.pages.forms import TableForm
from ratvec_site.pages.views.account import for_the_admitted
from ratvec_site.refusals import WrongState

JOBS_A_PAGE = 25
ACTIONS: dict[str, tuple[Callable[[Job], None], str]] = {
    "cancel": (operations.cancel, ""),
    "retry": (operations.retry, ""),
    "delete": (operations.delete, "The job is deleted, with its sequences and results."),
    "share": (partial(operations.share, shared=True), "Anyone with this page's link can now see the job."),
    "unshare": (partial(operations.share, shared=False), "The job is private again."),
}


@require_safe
@for_the_admitted
def job_list(request: HttpRequest) -> HttpResponse:
    page = Paginator(access.jobs_of(Caller.of(request)), JOBS_A_PAGE).get_page(request.GET.get("page"))
    return render(request, "jobs/list.html", {"page": page})


@require_safe
def job_page(request: HttpRequest, job_id: UUID) -> HttpResponse:
    caller = Caller.of(request)
    job = access.to_view(caller, job_id)
    context = {
        "job": job,
        "version": job.model,
        "may_change": access.may_change(caller, job),
        "link": request.build_absolute_uri(job.get_absolute_url()),
        "keep_days": settings.KEEP_JOBS.days,
    }
    if job.status != Status.FINISHED:
        return render(request, "jobs/progress.html", context | {"workers": Worker.objects.live().exists()})
    context["formats"] = FORMATS
    if job.total == 1:  # A chart and a table of one protein would only stand in the way.
        return render(request, "jobs/single.html", context | _evidence(request, job, 1))
    table = overview.describe(job, results.table(job), TableForm(request.GET), request.GET.get("page"))
    return render(request, "jobs/results.html", context | table)


@require_safe
def protein_page(request: HttpRequest, job_id: UUID, record: int) -> HttpResponse:
    job = access.to_view(Caller.of(request), job_id)
    if job.status != Status.FINISHED:
        return redirect(job)
    return render(
        request, "protein/page.html", {"job": job, "version": job.model} | _evidence(request, job, record)
    )


@require_POST
def act(request: HttpRequest, job_id: UUID, action: str) -> HttpResponse:
    job = access.to_change(Caller.of(request), job_id)
    operation, confirmation = ACTIONS[action]
    try:
        operation(job)
        messages.success(request, confirmation)
    except WrongState as refusal:
        messages.warning(request, str(refusal))
    return redirect("jobs" if action == "delete" else job)


def _evidence(request: HttpRequest, job: Job, record: int) -> dict[str, Any]:
    prediction = results.prediction(job, record)
    region, opened = request.GET.get("region", ""), request.GET.get("alignment", "")
    return evidence.describe(job.open_model(), prediction, region, opened)
