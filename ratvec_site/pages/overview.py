"""What the page of a finished job shows: its counts, its largest families and a page of its table."""

from collections.abc import Iterator
from typing import Any

from django.core.paginator import Paginator
from django.http import QueryDict

from ratvec_site.jobs.models import Job
from ratvec_site.jobs.table import Entry, Query, Table
from ratvec_site.jobs.table.layout import PERHAPS
from ratvec_site.pages import terms
from ratvec_site.pages.forms import STATUSES, TableForm

ROWS_A_PAGE = 50
CHARTED_FAMILIES = 8
# Each column's sort when first clicked, its title and its classes.
COLUMNS = (
    ("record", "#", "number wide-only"),
    ("id", "Protein", ""),
    ("-length", "Length", "number widest-only"),
    ("product", "Product", "wide-only"),
    ("family", "Family", ""),
    ("-confidence", "Confidence", "number"),
    ("-identity", "Identity", "number widest-only"),
    ("-coverage", "Coverage", "number widest-only"),
    ("evalue", "E-value", "number wide-only"),
)


def describe(job: Job, table: Table, parameters: QueryDict) -> dict[str, Any]:
    form = TableForm(parameters, list(table.facet("sample").numbers))
    query, products = form.query, bool(len(table.facet("product")))
    shown = Paginator(table.select(query), ROWS_A_PAGE).get_page(parameters.get("page"))
    return {
        "form": form,
        "statuses": list(_statuses(job)),
        "family_count": len(table.facet("family")),
        "chart": terms.chart(table.facet("family").largest(CHARTED_FAMILIES)),
        "functions": terms.summary(table),
        "only": list(terms.filters(table, query)),
        "filtered": any(name != "sort" for name in form.changed_data),
        "columns": [column for column in _columns(query.sort) if products or column["title"] != "Product"],
        "products": products,
        "page": shown,
        "selection": selection_address(form),
        "entries": [_entry(table, entry, query) for entry in shown],
    }


def surroundings(table: Table, parameters: QueryDict, record: int) -> dict[str, Any]:
    """Where a protein stands in the table that led to it."""
    form = TableForm(parameters)
    selection = table.select(form.query)
    if (place := selection.position(record)) is None:
        return surroundings(table, QueryDict(), record)
    before, after = selection[max(place - 1, 0) : place], selection[place + 1 : place + 2]
    return {
        "selection": selection_address(form),
        "place": place + 1,
        "selected": len(selection),
        "table_page": place // ROWS_A_PAGE + 1,
        "previous": before[0].row.record if before else None,
        "next": after[0].row.record if after else None,
    }


def selection_address(form: TableForm) -> str:
    """The filters and the order, as the part of an address after its "?"."""
    address = QueryDict(mutable=True)
    address.update({name: form.data[name] for name in form.changed_data if name not in form.errors})
    return address.urlencode()


def _entry(table: Table, entry: Entry, query: Query) -> dict[str, Any]:
    index = entry.row.record - 1
    families = table.facet("family").of_row(index)
    contenders = table.facet("contender").of_row(index) if query.near_miss or not families else []
    guesses = [
        (term, confidence)
        for term, confidence in contenders
        if confidence >= PERHAPS and query.near_miss in ("", term.id)
    ]
    # The family that was asked for comes first, since a long list is cut short.
    families.sort(key=lambda each: each[0].id != query.family)
    return {
        "row": entry.row,
        "description": entry.description,
        "families": families,
        "guesses": guesses[:2],
        "twin_has": [term for term, _ in table.facet("twin").of_row(index) if term.id == query.near_miss],
    }


def _statuses(job: Job) -> Iterator[dict[str, Any]]:
    before, total = 0, job.total or 1
    for status in STATUSES:
        count = getattr(job, status)
        yield {"name": status, "count": count, "share": count / total, "start": before / total}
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
