"""From a batch's findings to the result table, a column at a time."""

from collections.abc import Sequence
from operator import attrgetter

import numpy as np

from classifier.core.records import Record
from classifier.model import Model
from classifier.output import functions
from classifier.output.answers import Answers
from classifier.output.findings import Findings
from classifier.output.grouping import joined_by, placed
from classifier.output.hits import Hits
from classifier.output.labels import Labels, labels_of
from classifier.output.predictions import Row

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
_OF_RECORD = "number", "id", "length", "sequence", "note", "product", *_OF_GENE

Table = dict[str, Sequence]
"""A column for each field of `Row`, in its order."""


def tabulate(
    model: Model, records: list[Record], found: Findings, lengths: np.ndarray
) -> tuple[Table, Answers]:
    count, labels = len(records), labels_of(model)
    given = {name: list(map(attrgetter(name), records)) for name in _OF_RECORD}
    nearest = found.hits[found.hits["nearest"]]
    neighbours = Hits(model, nearest, found.blocks, lengths)
    hit, family = neighbours.families
    answers = Answers(labels, found, count, (nearest["record"][hit], family))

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
        **_family_columns(labels, answers, count),
        **functions.columns(model, answers.assigned, nearest, lengths, given["product"]),
        **{name: [cell or None for cell in given[name]] for name in _OF_GENE},
    }
    for name, field in _OF_NEIGHBOUR.items():
        table[name] = placed(neighbours.column(field), nearest["record"], count)
    return {name: table[name] for name in Row._fields}, answers


def _family_columns(labels: Labels, answers: Answers, count: int) -> Table:
    def cells(texts: np.ndarray, calls: np.ndarray) -> list:
        return joined_by(texts, calls["record"], count)

    assigned, nearest, certain = answers.assigned, answers.nearest, answers.certain
    names = labels.names[assigned["family"]]
    named = names.astype(bool)
    shown = (np.bincount(assigned["record"], named, count) > 0)[assigned["record"]]
    distinct, which = np.unique(assigned["confidence"], return_inverse=True)
    starts = np.flatnonzero(np.diff(nearest["record"], prepend=-1))
    least = np.minimum.reduceat(nearest["confidence"], starts)
    return {
        "family": cells(labels.ids[assigned["family"]], assigned),
        "family_name": cells(np.where(named, names, "-")[shown], assigned[shown]),
        "family_confidence": cells(np.array(list(map(str, distinct.tolist())), object)[which], assigned),
        "nearest_family": cells(labels.ids[nearest["family"]], nearest),
        "confidence": placed(least, nearest["record"][starts], count),
        "clan": cells(labels.clans[certain["family"]], certain),
    }
