"""From a batch's findings to the result table, a column at a time."""

from collections.abc import Sequence

import numpy as np

from classifier.core.records import Record
from classifier.model import Model
from classifier.output import functions
from classifier.output.answers import Answers
from classifier.output.findings import Findings
from classifier.output.grouping import joined_by, placed
from classifier.output.hits import Hits
from classifier.output.predictions import Row, columns_of

_STATUSES = np.array(["unassigned", "assigned", "skipped"], object)
_REASONS = np.array(
    [
        "No similar protein is in the reference.",
        "The nearest protein is known to have no family.",
        "The nearest family is not well enough supported.",
        None,
    ]
)
_OF_NEIGHBOUR = {"neighbour": "id"} | {name: name for name in ("identity", "coverage", "evalue", "distance")}
_OF_GENE = "sample", "contig", "start", "end", "strand"

Table = dict[str, Sequence]
"""A column for each field of `Row`, in its order."""


def tabulate(
    model: Model, records: list[Record], found: Findings, lengths: np.ndarray
) -> tuple[Table, Answers]:
    count = len(records)
    given = columns_of(Record._fields, records)
    nearest = found.hits[found.hits["nearest"]]
    neighbours = Hits(model, nearest, found.blocks, lengths)
    hit, family = neighbours.families
    answers = Answers(model.families, found, count, (nearest["record"][hit], family))

    assigned = np.bincount(answers.assigned["record"], minlength=count) > 0
    skipped = ~np.fromiter(map(bool, given["sequence"]), bool, count)
    reasons = _REASONS[np.select([skipped | assigned, answers.outsiders, answers.called], [3, 1, 2])].tolist()
    table = {
        "record": given["number"],
        "id": given["id"],
        "length": given["length"],
        "status": _STATUSES[np.select([assigned, skipped], [1, 2])].tolist(),
        "note": [
            f"{why} {note}" if why and note else why or note or None
            for why, note in zip(reasons, given["note"], strict=True)
        ],
        **_family_columns(answers, count),
        **functions.columns(model, answers.assigned, nearest, lengths, given["product"]),
        **{name: [cell or None for cell in given[name]] for name in _OF_GENE},
    }
    for name, column in zip(_OF_NEIGHBOUR, neighbours.columns(*_OF_NEIGHBOUR.values()), strict=True):
        table[name] = placed(column, nearest["record"], count)
    return {name: table[name] for name in Row._fields}, answers


def _family_columns(answers: Answers, count: int) -> Table:
    assigned, nearest = answers.assigned, answers.nearest
    families, records = answers.families_of(assigned), assigned["record"]
    names = np.array([family.name for family in families], object)
    shown = (np.bincount(records, names != "", count) > 0)[records]
    starts = np.flatnonzero(np.diff(nearest["record"], prepend=-1))
    least = np.minimum.reduceat(nearest["confidence"], starts)
    return {
        "family": joined_by([family.id for family in families], records, count),
        "family_name": joined_by([name or "-" for name in names[shown].tolist()], records[shown], count),
        "family_confidence": joined_by(list(map(str, assigned["confidence"].tolist())), records, count),
        "nearest_family": joined_by(
            [each.id for each in answers.families_of(nearest)], nearest["record"], count
        ),
        "confidence": placed(least.tolist(), nearest["record"][starts], count),
        "clan": joined_by(*answers.clans, count),
    }
