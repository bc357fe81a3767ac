"""A profile library with no labelled proteins: HMMER's answer, with the alignments as evidence."""

from dataclasses import dataclass

import numpy as np

from classifier.core.layout import DIMENSIONS
from classifier.core.options import Options
from classifier.core.progress import Progress
from classifier.core.sequences import Sequences
from classifier.methods.hits import conclude
from classifier.methods.interface import Learnt, Searcher, Sources
from classifier.methods.library.matches import match_odds, shelve, standing, with_matches
from classifier.methods.odds import chance
from classifier.methods.vectors import project_profiles, whole_numbers
from classifier.model import Model
from classifier.model.engines import LibraryEngine, Shelf
from classifier.model.held_out import UNMEASURED
from classifier.output.findings import BACKING, CALL, HIT, Findings
from classifier.profiles import search
from classifier.profiles.library import Library


@dataclass(frozen=True)
class Search:
    library: Library
    shelf: Shelf

    def search(self, queries: Sequences, options: Options) -> Findings:
        domains = standing(search.search(self.library, queries, options.sensitive))
        table, calls = domains.table, np.zeros(len(domains.table), CALL)
        calls["record"], calls["family"] = table["query"], self.shelf.families[table["profile"]]
        calls["start"], calls["end"], calls["exact"] = table["query_start"], table["query_end"], True
        calls["confidence"] = chance(match_odds(table)).round(3)
        # `conclude` holds the calls to the user's own threshold, if there is one.
        calls["assigned"], calls["clan"] = (
            table["passes"] | (options.min_confidence is not None),
            table["passes"],
        )
        rows = project_profiles(
            table["query"], table["bits"], self.shelf.projection[table["profile"]], queries.size
        )
        hits, backing = np.zeros(0, HIT), np.zeros(0, BACKING)
        found = Findings(calls, hits, backing, hits, backing, np.zeros((0, 3), np.int32), whole_numbers(rows))
        return conclude(
            with_matches(found, domains, np.arange(len(calls))), np.zeros(0, bool), queries, options
        )

    def hiding(self, hidden: np.ndarray) -> "Search":
        return self


def searcher(model: Model) -> Searcher:
    assert model.library and isinstance(model.engine, LibraryEngine)
    return Search(model.library, model.engine.shelf)


def learn(sources: Sources, threads: int | None, progress: Progress) -> Learnt:
    assert sources.library
    engine = LibraryEngine(shelve(sources.library, sources.families))
    return Learnt(sources.proteins, np.zeros((0, DIMENSIONS), np.int8), engine, dict(UNMEASURED), [])
