"""What a job's proteins share: its families and functions, summed up or in full."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from django.core.paginator import Paginator

from ratvec_site.jobs.table import FILTERS, Query, Table, Term

CHARTED = 7
TERMS_A_PAGE = 50
LISTS = {
    "family": "Families",
    "clan": "Clans",
    "product": "Products",
    "go": "GO terms",
    "ec": "EC numbers",
    "interpro": "InterPro entries",
}
FILTER_TITLES = {"near_miss": "Near misses of", "go": "GO term", "ec": "EC", "interpro": "InterPro"}
ENZYME_CLASSES = "Oxidoreductases Transferases Hydrolases Lyases Isomerases Ligases Translocases"
ENZYMES = {str(number): name for number, name in enumerate(ENZYME_CLASSES.split(), 1)}


def chart(counts: list[tuple[Term, int]]) -> list[dict[str, Any]]:
    most = max((proteins for _, proteins in counts), default=0)
    return [{"term": term, "proteins": proteins, "share": proteins / most} for term, proteins in counts]


def summary(table: Table) -> list[dict[str, Any]]:
    """The commonest functions of each kind that the job has."""
    classes = (
        (Term(id, name), int(np.count_nonzero(table.facet("ec").under(id)))) for id, name in ENZYMES.items()
    )
    largest = {name: table.facet(name).largest(CHARTED) for name in ("go", "product")}
    largest["ec"] = sorted((each for each in classes if each[1]), key=lambda each: -each[1])
    return [
        {
            "facet": name,
            "title": LISTS[name],
            "proteins": table.facet(name).rows(),
            "count": len(table.facet(name)),
            "chart": chart(largest[name]),
        }
        for name in ("go", "ec", "product")
        if largest[name]
    ]


def listing(table: Table, facet: str, search: str, page: str | None) -> dict[str, Any]:
    terms = table.facet(facet)
    largest, found = terms.largest(), {terms.stored[number][0] for number in terms.matching(search)}
    most = largest[0][1] if largest else 1
    shown = Paginator([each for each in largest if each[0].id in found], TERMS_A_PAGE).get_page(page)
    return {
        "facet": facet,
        "title": LISTS[facet],
        "lists": {name: title for name, title in LISTS.items() if len(table.facet(name))},
        "search": search,
        "page": shown,
        "terms": [{"term": term, "proteins": count, "share": count / most} for term, count in shown],
    }


def filters(table: Table, query: Query) -> Iterator[dict[str, Any]]:
    """Those that the table's form has no field for."""
    for name in FILTERS:
        if name != "sample" and (id := getattr(query, name)):
            term = table.facet("family" if name == "near_miss" else name).term(id)
            if name == "ec" and id in ENZYMES:
                term = Term(id, ENZYMES[id])
            yield {"name": name, "title": FILTER_TITLES.get(name, name.capitalize()), "term": term}
