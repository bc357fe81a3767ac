"""The published method: a query has the families of the nearest labelled vector."""

from typing import Any

import numpy as np

from classifier.model import FAMILY
from classifier.neighbours import nearest
from classifier.results import CALL
from classifier.search.alignments import align
from classifier.search.database import Database
from classifier.search.evidence import Outcome, hit_table
from classifier.search.profiles import Profiles
from classifier.search.sequences import Sequences
from classifier.strings.paper import embed


def search(database: Database, parameters: dict[str, Any], texts: list[str], k: int) -> Outcome:
    arrays, queries = database.arrays, Sequences.of(texts)
    vectors = embed(parameters, arrays, texts)
    proteins, distances = nearest(arrays["vectors"], vectors, k, hidden=database.hidden)
    query = np.nonzero(proteins >= 0)[0]
    found = align(
        database.proteins, Profiles.of(queries, arrays["substitution"]), proteins[proteins >= 0], query
    )
    found = found.swapped()
    place = (proteins[found.table["query"]] == found.table["target"][:, None]).argmax(axis=1)
    found = found.take(np.lexsort((place, found.table["query"]))).compact()

    query = np.unique(query)
    owner, domain = database.domains_of(proteins[query, 0])
    record, family = np.unique([query[owner], database.domains[domain, FAMILY]], axis=1)
    calls = np.zeros(len(record), CALL)
    calls["record"], calls["family"], calls["end"], calls["assigned"] = (
        record,
        family,
        queries.lengths[record],
        True,
    )
    calls["confidence"] = np.interp(distances[record, 0], *arrays["calibration"]).round(3)
    return Outcome(hit_table(database, queries, vectors, 1, found), found.blocks, calls, vectors)
