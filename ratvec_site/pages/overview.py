"""What the page of a finished job shows: its counts, its largest families and a page of its table."""

from collections.abc import Iterator
from typing import Any

from django.core.paginator import Paginator

from ratvec_site.jobs.models import Job
from ratvec_site.jobs.table import Table
from ratvec_site.pages.evidence import family
from ratvec_site.pages.forms import STATUSES, TableForm

ROWS_A_PAGE = 50
CHARTED_FAMILIES = 8
# Each column's sort when first clicked, its title and its classes.
COLUMNS = (
    ("record", "#", "number wide-only"),
    ("id", "Protein", ""),
    ("-length", "Length", "number wide-only"),
    ("status", "Status", "wide-only"),
    ("family", "Family", ""),
    ("-confidence", "Confidence", "number"),
    ("-identity", "Identity", "number wide-only"),
    ("-coverage", "Coverage", "number wide-only"),
    ("evalue", "E-value", "number wide-only"),
)


def describe(job: Job, table: Table, form: TableForm, page: str | None) -> dict[str, Any]:
    query, counts, model = form.query, table.family_counts(), job.open_model()
    shown = Paginator(table.select(query), ROWS_A_PAGE).get_page(page)
    return {
        "form": form,
        "statuses": list(_statuses(job)),
        "family_count": len(counts),
        "chart": [
            {"family": family(model, id), "proteins": proteins, "share": proteins / counts[0].proteins}
            for id, proteins in counts[:CHARTED_FAMILIES]
        ],
        "only_family": query.family and family(model, query.family),
        "filtered": any(name != "sort" for name in form.changed_data),
        "columns": list(_columns(query.sort)),
        "page": shown,
        "entries": [
            {
                "row": row,
                "description": description,
                "families": [
                    family(model, id) for id in (row.family or row.nearest_family or "").split(";") if id
                ],
            }
            for row, description in shown
        ],
    }


def _statuses(job: Job) -> Iterator[dict[str, Any]]:
    before = 0
    for status in STATUSES:
        count = getattr(job, status)
        yield {"name": status, "count": count, "share": count / job.total, "start": before / job.total}
        before += count


def _columns(sort: str) -> Iterator[dict[str, str]]:
    for first, title, classes in COLUMNS:
        column = {"title": title, "classes": classes, "sort": first}
        if first.lstrip("-") == sort.lstrip("-"):
            descending = sort.startswith("-")
            column |= {
                "order": "descending" if descending else "ascending",
                "sort": sort[1:] if descending else f"-{sort}",
            }
        yield column
