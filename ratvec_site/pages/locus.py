"""A gene among its neighbours along the contig."""

from typing import Any

from classifier.output.predictions import Row
from ratvec_site.jobs.table import Table, label
from ratvec_site.pages import figures

FLANK = 5  # Genes on each side.
REACH = 25_000  # Bases on each side, beyond which a gene would only squash the picture.
HEAD = 0.014  # The length of an arrow's head, as a share of the picture's.


def describe(table: Table, own: Row) -> dict[str, Any] | None:
    """A contig's genes are consecutive records."""
    if not (own.contig and own.start and own.end and own.start <= own.end):
        return None
    genes = []
    for index in range(max(own.record - 1 - FLANK, 0), min(own.record + FLANK, len(table))):
        row = table.entry(index).row
        start, end = row.start or 0, row.end or 0
        close = own.start - REACH < end and start < own.end + REACH
        if (row.sample, row.contig) == (own.sample, own.contig) and 0 < start <= end and close:
            genes.append((start, end, row, [t for t, _ in table.facet("family").of_row(index)]))
    if len(genes) < 2:
        return None
    first, last = min(gene[0] for gene in genes), max(gene[1] for gene in genes)
    by_distance = sorted(genes, key=lambda gene: abs(gene[2].record - own.record))
    palette = figures.Palette(families[0].id for *_, families in by_distance if families)
    length = last - first + 1
    return {
        "first": first,
        "last": last,
        "genes": [
            {
                "row": row,
                "families": families,
                "colour": palette(*(family.id for family in families[:1])),
                "own": row.record == own.record,
                "span": figures.span(start - first + 1, end - first + 1, length),
                "arrow": _arrow((end - start + 1) / length, row.strand == "-"),
                "label": (shown := label(families[0]) if families else ""),
                "room": figures.room_for(shown, (end - start + 1) / length),
            }
            for start, end, row, families in sorted(genes, key=lambda gene: gene[0])
        ],
    }


def _arrow(share: float, backwards: bool) -> str:
    """A polygon in the unit square."""
    neck = max(1 - HEAD / share, 0)
    corners = (0, 0), (neck, 0), (1, 0.5), (neck, 1), (0, 1)
    return " ".join(f"{1 - x if backwards else x:.3f},{y}" for x, y in corners)
