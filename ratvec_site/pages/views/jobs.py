"""A caller's jobs, one job, and one of its proteins."""

from collections.abc import Callable
from functools import partial, wraps
from typing import Any
from uuid import UUID

from django.conf import settings
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from classifier.core.options import DEFAULTS, OPTIONS
from classifier.errors import InputError
from classifier.output.formats import FORMATS
from ratvec_site.accounts.callers import Caller
from ratvec_site.catalogue import upkeep
from ratvec_site.jobs import access, operations, results
from ratvec_site.jobs.models import NAME_LENGTH, Job, Status, Worker
from ratvec_site.pages import evidence, locus, overview, samples, terms, verdict
from ratvec_site.pages.views.guards import View, button_of, for_the_admitted

JOBS_A_PAGE = 25
ACTIONS: dict[str, tuple[Callable[..., None], str]] = {
    "cancel": (operations.cancel, ""),
    "retry": (operations.retry, ""),
    "rename": (operations.rename, ""),
    "delete": (operations.delete, "The job is deleted, with its sequences and results."),
    "share": (partial(operations.share, shared=True), "The job is shared. Its link is under Shared."),
    "unshare": (partial(operations.share, shared=False), "The job is private again, and its link is void."),
}


def of_finished_job(view: View) -> View:
    """The view gets the job. The browser keeps nothing, so that Back cannot show a deleted job."""

    @never_cache
    @wraps(view)
    def guarded(request: HttpRequest, job_id: UUID, **arguments: Any) -> HttpResponse:
        job = access.to_view(Caller.of(request), job_id)
        return view(request, job, **arguments) if job.status == Status.FINISHED else redirect(job)

    return guarded


def heading(request: HttpRequest, job: Job) -> dict[str, Any]:
    """What jobs/job.html shows."""
    chosen = ((name, getattr(job.options, name)) for name in OPTIONS)
    may_change = access.may_change(Caller.of(request), job)
    return {
        "job": job,
        "version": job.model,
        "options": [(name.replace("_", " "), v) for name, v in chosen if v != getattr(DEFAULTS, name)],
        "may_change": may_change,
        "link": may_change and request.build_absolute_uri(job.share_url),
        "keep_days": settings.KEEP_JOBS.days,
        "name_length": NAME_LENGTH,
        "formats": FORMATS if job.status == Status.FINISHED else None,
    }


@require_safe
@never_cache
@for_the_admitted
def job_list(request: HttpRequest) -> HttpResponse:
    page = Paginator(access.jobs_of(Caller.of(request)), JOBS_A_PAGE).get_page(request.GET.get("page"))
    return render(request, "jobs/list.html", {"page": page})


@require_safe
@never_cache
def job_page(request: HttpRequest, job_id: UUID) -> HttpResponse:
    job = access.to_view(Caller.of(request), job_id)
    context = heading(request, job)
    if job.status != Status.FINISHED:
        context |= {
            "workers": Worker.objects.live().exists(),
            "build": job.active and upkeep.awaited_build(job.model),
        }
        return render(request, "jobs/progress.html", context | samples.describe(job, None, request.GET))
    table = results.table(job)
    context |= samples.describe(job, table, request.GET)
    if job.total == 1:  # A chart and a table of one protein would only stand in the way.
        return render(request, "jobs/single.html", context | _evidence(request, job, 1))
    return render(request, "jobs/results.html", context | overview.describe(job, table, request.GET))


@require_safe
@of_finished_job
def protein_page(request: HttpRequest, job: Job, record: int) -> HttpResponse:
    context, table = _evidence(request, job, record), results.table(job)
    context |= overview.surroundings(table, request.GET, record)
    context |= {"job": job, "version": job.model, "locus": locus.describe(table, context["row"])}
    context["twin_has"] = [term for term, _ in table.facet("twin").of_row(record - 1)]
    return render(request, "protein/page.html", context)


@require_safe
@of_finished_job
def terms_page(request: HttpRequest, job: Job, facet: str) -> HttpResponse:
    if facet not in terms.LISTS:
        raise Http404
    table = results.table(job)
    listing = terms.listing(table, facet, request.GET.get("search", ""), request.GET.get("page"))
    return render(request, "jobs/terms.html", heading(request, job) | samples.tabs(table) | listing)


@require_safe
@never_cache
def download(request: HttpRequest, job_id: UUID, format: str) -> HttpResponseBase:
    """Unlike the API's, it refuses with a page, whose way out leads to the job."""
    try:
        job = access.to_view(Caller.of(request), job_id)
    except Http404:
        return render(request, "404.html", {"after_sign_in": reverse("job", args=[job_id])}, status=404)
    return results.download(job, format) if job.status == Status.FINISHED else redirect(job)


@button_of("job", "job_id")
def act(request: HttpRequest, job_id: UUID, action: str) -> HttpResponse:
    job = access.to_change(Caller.of(request), job_id)
    operation, confirmation = ACTIONS[action]
    try:
        operation(job, *([request.POST.get("name", "")] if action == "rename" else []))
        messages.success(request, confirmation)
    except InputError as refusal:
        messages.warning(request, str(refusal))
    return redirect("jobs") if action == "delete" else redirect("job", job.id)


def _evidence(request: HttpRequest, job: Job, record: int) -> dict[str, Any]:
    prediction = results.of_record(job, record)[0]
    region, opened = request.GET.get("region", ""), request.GET.get("alignment", "")
    conditions = verdict.conditions(job.options)
    return evidence.describe(job.open_model(), prediction, region, opened) | {"conditions": conditions}
