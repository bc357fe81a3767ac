"""The comparison of a job's samples, and its figures and table as files."""

from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_safe

from ratvec_site import turns
from ratvec_site.jobs import results
from ratvec_site.jobs.models import Job
from ratvec_site.jobs.table import Table
from ratvec_site.pages import samples
from ratvec_site.pages.comparison import DIFFERENCE_COLUMNS, ComparisonPage
from ratvec_site.pages.forms import GroupsForm
from ratvec_site.pages.views.jobs import heading, of_finished_job


@require_http_methods(["GET", "HEAD", "POST"])
@of_finished_job
def page(request: HttpRequest, job: Job) -> HttpResponse:
    """The groups come by POST only because a list of samples is too long for an address."""
    table = results.table(job)
    comparison = _comparison(request, job, table)
    chosen = {group: members.tolist() for group, members in comparison.groups.items()}
    form = GroupsForm(
        request.POST or None, comparison.samples.names, comparison.tree.leaves.tolist(), initial=chosen
    )
    if form.is_valid():
        return redirect(f"{request.path}?groups={form.letters}#groups")
    context = heading(request, job) | samples.tabs(table) | comparison.describe() | {"form": form}
    return render(request, "comparison/page.html", context)


@require_safe
@of_finished_job
def overview(request: HttpRequest, job: Job) -> HttpResponse:
    figure = _comparison(request, job, results.table(job)).overview()
    return _figure(request, job, "overview", {"overview": figure})


@require_safe
@of_finished_job
def heat_map(request: HttpRequest, job: Job) -> HttpResponse:
    figure = _comparison(request, job, results.table(job)).whole_heat_map()
    return _figure(request, job, "heat_map", {"heat_map": figure})


@require_safe
@of_finished_job
def differences(request: HttpRequest, job: Job) -> HttpResponse:
    comparison = _comparison(request, job, results.table(job))
    rows = comparison.difference_rows(range(len(comparison.differences.p))) if comparison.letters else []
    lines = [DIFFERENCE_COLUMNS] + [
        (row["term"].id, row["term"].name or "-", *(f"{row[name]:.7g}" for name in DIFFERENCE_COLUMNS[2:]))
        for row in rows
    ]
    text = "".join("\t".join(line) + "\n" for line in lines)
    response = HttpResponse(text, content_type="text/tab-separated-values; charset=utf-8")
    return results.as_attachment(response, job, "differences.tsv")


def _comparison(request: HttpRequest, job: Job, table: Table) -> ComparisonPage:
    if not samples.tabs(table)["comparable"]:
        raise Http404
    turns.take()  # A thousand samples take a good part of a second, and memory.
    return ComparisonPage(table, job.get_absolute_url(), request.GET)


def _figure(request: HttpRequest, job: Job, name: str, context: dict[str, Any]) -> HttpResponse:
    context |= {"job": job, "saved": True}
    response = render(request, f"comparison/{name}.svg", context, content_type="image/svg+xml; charset=utf-8")
    return results.as_attachment(response, job, f"{name.replace('_', '-')}.svg")
