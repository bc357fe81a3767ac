"""The default method: call families on whole queries, and then on whatever those calls leave unexplained."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from classifier.align.alignments import Alignments
from classifier.core.options import Options
from classifier.core.ragged import expand, ranks
from classifier.core.sequences import Sequences
from classifier.methods.default.searching.candidates import Candidates, find_candidates
from classifier.methods.default.searching.confidence import confidence_of
from classifier.methods.default.searching.database import Database
from classifier.methods.default.searching.evidence import gather_neighbours
from classifier.methods.default.searching.matches import embed, find_matches
from classifier.methods.hits import hit_table
from classifier.methods.interface import Outcome
from classifier.model.engines import Network
from classifier.output.results import CALL

THRESHOLD = {False: 0.75, True: 0.33}
"""The confidence at which a family is assigned, without and with `sensitive`."""

_FURTHER_THRESHOLD = 0.4  # For more families of a protein that has one.
_BEATEN_THRESHOLD = 0.8  # For one that a rival is more confident of.
_REST_THRESHOLD = 0.6  # On what is left of it.
_WORTH_NEIGHBOURS = 0.15
_REPEAT_COVERAGE = 0.5
_SHORTEST_REST = 30
_ROUNDS = 8


class Pieces(NamedTuple):
    record: np.ndarray
    start: np.ndarray
    end: np.ndarray


@dataclass(frozen=True)
class Search:
    database: Database
    network: Network

    def search(self, queries: Sequences, options: Options) -> Outcome:
        return _search(self.database, self.network, queries, options.neighbours, options.sensitive)

    def embed(self, queries: Sequences) -> np.ndarray:
        return embed(self.database.voters, self.database.embedding, queries)

    def hiding(self, hidden: np.ndarray) -> "Search":
        return Search(replace(self.database, hiding=hidden), self.network)


def _search(database: Database, network: Network, queries: Sequences, k: int, sensitive: bool) -> Outcome:
    pieces = Pieces(np.arange(queries.size), np.zeros(queries.size, np.int64), queries.lengths)
    all_calls, all_found, all_fillers = [], [], []
    for round_ in range(_ROUNDS):
        origin = queries.starts[pieces.record]
        matches = find_matches(database, queries.cut(origin + pieces.start, origin + pieces.end), sensitive)
        candidates = find_candidates(database, matches)
        confidence = confidence_of(network, database, matches, candidates)
        threshold = _REST_THRESHOLD if round_ else THRESHOLD[sensitive]
        chosen, assigned = _choose(candidates, confidence, threshold, whole=round_ == 0)
        found, fillers = gather_neighbours(
            database, matches, candidates, chosen, confidence[chosen] >= _WORTH_NEIGHBOURS, k
        )
        has_call = np.isin(found.table["query"], candidates.query[chosen])
        all_found.append(_placed(found.take(has_call).compact(), pieces))
        all_fillers.append(fillers[has_call])
        all_calls.append(_calls(database, candidates, confidence, chosen, assigned, pieces))
        if round_ == 0:
            vectors = matches.vectors
        explained = candidates.claims.alignment[candidates.claim[chosen[assigned]]]
        pieces = _rest(pieces, matches.alignments.table[explained])
        if not len(pieces.record):
            break
    calls = np.concatenate(all_calls)
    calls = calls[np.lexsort((-calls["confidence"], calls["record"]))]
    found = _nearest_first(
        database, Alignments.join(*all_found), np.concatenate(all_fillers), calls
    ).compact()
    return Outcome(
        hit_table(database.proteins, database.vectors, queries, vectors, found), found.blocks, calls, vectors
    )


def _choose(
    candidates: Candidates, confidence: np.ndarray, threshold: float, whole: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The candidates to report, best supported first, and which of them are assigned."""
    bits = candidates.claims.bits[candidates.claim]
    order = np.lexsort((-bits, -confidence, candidates.query))
    place = np.argsort(order)
    first = order[np.searchsorted(candidates.query, candidates.query)]
    needed = np.full(len(order), _FURTHER_THRESHOLD if whole else threshold)
    needed[first] = threshold
    one, other = candidates.rivals
    needed[one[place[other] < place[one]]] = _BEATEN_THRESHOLD
    assigned = (confidence.round(3) >= needed) & (confidence[first].round(3) >= threshold)
    chosen = order[assigned[order] | (whole & (first[order] == order))]
    return chosen, assigned[chosen]


def _calls(
    database: Database,
    candidates: Candidates,
    confidence: np.ndarray,
    chosen: np.ndarray,
    assigned: np.ndarray,
    pieces: Pieces,
) -> np.ndarray:
    """One for each candidate's best claim, and for each repeat of its family in the same alignment."""
    claims, best = candidates.claims, candidates.claim[chosen]
    at = claims.alignment
    call, claim = expand(np.searchsorted(at, at[best]), np.searchsorted(at, at[best], side="right"))
    repeat = (
        assigned[call]
        & (claims.key[claim] == claims.key[best[call]])
        & (claims.covered[claim] >= _REPEAT_COVERAGE)
    )
    call, claim = (values[repeat | (claim == best[call])] for values in (call, claim))
    piece, calls = candidates.query[chosen[call]], np.zeros(len(call), CALL)
    calls["record"], calls["family"] = pieces.record[piece], candidates.family[chosen[call]]
    calls["start"], calls["end"] = (
        pieces.start[piece] + claims.start[claim],
        pieces.start[piece] + claims.end[claim],
    )
    calls["confidence"], calls["assigned"] = confidence[chosen[call]].round(3), assigned[call]
    calls["exact"] = database.proteins.domains["exact"][claims.domain[claim]]
    return calls


def _placed(found: Alignments, pieces: Pieces) -> Alignments:
    """Compact alignments of pieces, as alignments of their records."""
    table, shift = found.table, pieces.start[found.table["query"]]
    table["query"] = pieces.record[table["query"]]
    table["query_start"] += shift
    table["query_end"] += shift
    found.blocks[:, 0] += np.repeat(shift, table["last_block"] - table["first_block"])
    return found


def _rest(pieces: Pieces, explained: np.ndarray) -> Pieces:
    """What lies before, between and after the alignments, in the pieces that have any."""
    rest = []
    covered: dict[int, list[tuple[int, int]]] = {}
    for piece, start, end in explained[["query", "query_start", "query_end"]].tolist():
        covered.setdefault(piece, []).append((start, end))
    records, starts, ends = (values.tolist() for values in pieces)
    for piece, ranges in covered.items():
        reached, length = 0, ends[piece] - starts[piece]
        for start, end in (*sorted(ranges), (length, length)):
            if start - reached >= _SHORTEST_REST:
                rest.append((records[piece], starts[piece] + reached, starts[piece] + start))
            reached = max(reached, end)
    return Pieces(*np.array(rest, np.int64).reshape(-1, 3).T)


def _nearest_first(
    database: Database, found: Alignments, fillers: np.ndarray, calls: np.ndarray
) -> Alignments:
    """By score, after the best neighbour that has the best supported family."""
    order = np.lexsort((found.table["target"], -found.bits, found.table["query"]))
    found, record = found.take(order), found.table["query"][order]
    family = calls["family"][np.searchsorted(calls["record"], record)]
    eligible = np.flatnonzero(~fillers[order] & database.proteins.has_family(found.table["target"], family))
    later = np.ones(len(record), bool)
    later[eligible[ranks(record[eligible]) == 0]] = False
    return found.take(np.lexsort((later, record)))
