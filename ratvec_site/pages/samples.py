"""A job's inputs: what each was taken for, and what came of it."""

from typing import Any

from django.core.paginator import Paginator
from django.http import QueryDict

from ratvec_site.jobs.models import Job
from ratvec_site.jobs.table import Table
from ratvec_site.jobs.table.samples import BySample

SAMPLES_A_PAGE = 12
NAMED_REFUSALS = 5
MAX_COMPARED = 3_000  # Clustering grows with their square, and an address holds a letter for each.


def tabs(table: Table) -> dict[str, Any]:
    samples = len(table.facet("sample"))
    return {"comparable": 1 < samples <= MAX_COMPARED, "too_many": samples > MAX_COMPARED and MAX_COMPARED}


def describe(job: Job, table: Table | None, parameters: QueryDict) -> dict[str, Any]:
    """Until the job has finished, there is no table."""
    inputs = list(job.samples.all())
    refused = [sample for sample in inputs if sample.refusal]
    page = Paginator(inputs, SAMPLES_A_PAGE).get_page(parameters.get("samples"))
    rows: list[dict[str, Any]] = [{"sample": sample} for sample in page]
    if table and len(inputs) > 1:
        counts = BySample(table)
        for row in rows:
            if (column := table.facet("sample").numbers.get(row["sample"].name)) is not None:
                own = {status: int(each[column]) for status, each in counts.statuses.items()}
                row |= own | {
                    "share": own["assigned"] / sum(own.values()),
                    "families": counts.family_count(column),
                }
    return (tabs(table) if table else {}) | {
        "only_sample": inputs[0] if len(inputs) == 1 else None,
        "samples": rows if len(inputs) > 1 else [],
        "samples_page": page,
        "refused": refused[:NAMED_REFUSALS],
        "refused_count": len(refused),
    }
