"""From a batch's findings to the rows of the result table."""

from itertools import pairwise

import numpy as np

from classifier.core.records import Record
from classifier.core.references import Family
from classifier.model import Model
from classifier.output import hits
from classifier.output.findings import NON_MEMBER, Findings
from classifier.output.functions import Functions
from classifier.output.predictions import Answer, Row, joined

_NOTHING_SIMILAR = "No similar protein is in the reference."
_TOO_WEAK = "The nearest family is not well enough supported."
_NON_MEMBER = "The nearest protein is known to have no family."
_NO_NEIGHBOUR = None, (), None, None, None, None


def tabulate(
    model: Model, records: list[Record], findings: Findings, lengths: np.ndarray
) -> tuple[list[Row], list[Answer]]:
    nearest = findings.hits[findings.hits["nearest"]]
    summaries = zip(*hits.summaries(model, nearest, lengths), strict=True)
    neighbours = dict(zip(nearest["record"].tolist(), summaries, strict=True))
    calls = findings.calls[["family", "confidence", "assigned", "clan"]].tolist()
    matched = findings.calls[findings.profile_backing["call"]]
    by_profile = set(matched["record"][matched["assigned"]].tolist())
    cuts = np.searchsorted(findings.calls["record"], np.arange(len(records) + 1)).tolist()
    functions, rows, answers = Functions(model, nearest, lengths), [], []
    for index, (record, (first, last)) in enumerate(zip(records, pairwise(cuts), strict=True)):
        neighbour, theirs, identity, coverage, evalue, distance = neighbours.get(index, _NO_NEIGHBOUR)
        answer, confidence, why = _answer(
            model.families, calls[first:last], () if index in by_profile else theirs
        )
        names = [family.name for family in answer.families]
        answers.append(answer)
        rows.append(
            Row(
                record.number,
                record.id,
                record.length,
                "assigned" if names else "skipped" if record.skipped else "unassigned",
                joined([family.id for family in answer.families]),
                joined([name or "-" for name in names]) if any(names) else None,
                confidence,
                joined([family.id for family in answer.nearest]),
                neighbour,
                identity,
                coverage,
                evalue,
                distance,
                (record.note if record.skipped else f"{why} {record.note}".strip()) or None,
                joined(map(str, answer.confidences)),
                joined(answer.clans),
                *functions.cells(index, record, answer.families),
                record.sample or None,
                record.contig or None,
                record.start or None,
                record.end or None,
                record.strand or None,
            )
        )
    return rows, answers


def _answer(
    families: list[Family], calls: list[tuple], theirs: tuple[str, ...]
) -> tuple[Answer, float | None, str]:
    """Also the confidence of the nearest families, and why none is assigned.

    Those are the ones among `theirs`, a neighbour's, or else all.
    """
    if not calls:
        return Answer(), None, _NOTHING_SIMILAR
    assigned: dict[str, tuple[Family, float]] = {}
    contenders: dict[str, tuple[Family, float]] = {}
    clans: dict[str, None] = {}
    for number, confidence, is_assigned, clan_is_certain in calls:
        if number != NON_MEMBER and (family := families[number]).id not in assigned:
            (assigned if is_assigned else contenders).setdefault(family.id, (family, confidence))
            if clan_is_certain and family.clan:
                clans[family.clan] = None
    if calls[0][0] == NON_MEMBER:
        return Answer(contenders=tuple(contenders.values())), None, _NON_MEMBER
    meant = assigned or dict([next(iter(contenders.items()))])
    # A neighbour's family that the query does not have is no part of the answer.
    nearest, confidences = zip(*([meant[id] for id in theirs if id in meant] or meant.values()), strict=True)
    own, their_confidences = zip(*assigned.values(), strict=True) if assigned else ((), ())
    answer = Answer(own, their_confidences, nearest, tuple(contenders.values()), tuple(clans))
    return answer, min(confidences), "" if assigned else _TOO_WEAK
