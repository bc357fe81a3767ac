"""A job's inputs: what each was taken for, and what came of it."""

from typing import Any

from django.core.paginator import Paginator
from django.http import QueryDict

from ratvec_site.jobs.models import Job
from ratvec_site.jobs.table import Table
from ratvec_site.jobs.table.comparison import MAX_COMPARED
from ratvec_site.jobs.table.samples import BySample

SAMPLES_A_PAGE = 12
NAMED_REFUSALS = 5


def tabs(table: Table) -> dict[str, Any]:
    samples = len(table.facet("sample"))
    return {"comparable": 1 < samples <= MAX_COMPARED, "too_many": samples > MAX_COMPARED and MAX_COMPARED}


def describe(job: Job, table: Table | None, parameters: QueryDict) -> dict[str, Any]:
    """Until the job has finished, there is no table."""
    page = Paginator(job.samples.all(), SAMPLES_A_PAGE).get_page(parameters.get("samples"))
    several, refused = page.paginator.count > 1, job.samples.exclude(refusal="")
    rows: list[dict[str, Any]] = [{"sample": sample} for sample in page]
    if table and several:
        counts = BySample(table)
        for row in rows:
            if (column := table.facet("sample").numbers.get(row["sample"].name)) is not None:
                own = {status: int(each[column]) for status, each in counts.statuses.items()}
                row |= own | {
                    "share": own["assigned"] / sum(own.values()),
                    "families": counts.family_count(column),
                }
    return (tabs(table) if table else {}) | {
        "only_sample": page[0] if page.paginator.count == 1 else None,
        "samples": rows if several else [],
        "samples_page": page,
        "refused": refused[:NAMED_REFUSALS],
        "refused_count": refused.count,
    }
