"""The default method's search, from end to end."""

from dataclasses import dataclass, replace

import numpy as np

from classifier.core.options import Options
from classifier.core.ragged import ranks
from classifier.core.sequences import Sequences
from classifier.methods.default.searching.database import Database
from classifier.methods.default.searching.evidence import gather_evidence
from classifier.methods.default.searching.rounds import Drafted, search_in_rounds
from classifier.methods.default.searching.vectors import add_profiles, unit_vectors
from classifier.methods.hits import conclude, hit_table
from classifier.model.engines import Arbiter, Confidence
from classifier.output.findings import CALL, NON_MEMBER, Findings, pairs
from classifier.profiles.library import Library


@dataclass(frozen=True)
class Search:
    database: Database
    confidence: Confidence
    library: Library | None
    arbiter: Arbiter | None

    def search(self, queries: Sequences, options: Options) -> Findings:
        database = self.database
        drafted = search_in_rounds(database, self.confidence, queries, options)
        if not (self.library and self.arbiter):
            found, fillers, _ = self._with_evidence(queries, drafted, options)
            return conclude(found, ~fillers, queries, options)
        # Imported only here, since loading their kernels would slow every other model's start.
        from classifier.methods.default.searching.arbiter import hear, rule
        from classifier.methods.library.matches import with_matches

        case = hear(database, self.library, self.arbiter, queries, drafted.calls, options.sensitive)
        table = case.domains.table
        rows = self.arbiter.shelf.projection[table["profile"]]
        drafted = drafted._replace(
            calls=rule(case, self.arbiter, database.hierarchy.outsider, drafted.twins >= 0, options),
            votes=add_profiles(drafted.votes, table["query"], table["bits"], rows),
        )
        found, fillers, match = self._with_evidence(queries, drafted, options)
        return conclude(with_matches(found, case.domains, match), ~fillers, queries, options)

    def hiding(self, hidden: np.ndarray) -> "Search":
        return replace(self, database=replace(self.database, hiding=hidden))

    def _with_evidence(
        self, queries: Sequences, drafted: Drafted, options: Options
    ) -> tuple[Findings, np.ndarray, np.ndarray]:
        """Also which hits are fillers, and the library's match that each call rests on."""
        database, drafts, twins = self.database, drafted.calls, drafted.twins
        drafts = drafts[
            np.lexsort((-drafts["bits"], -drafts["confidence"], ~drafts["assigned"], drafts["record"]))
        ]
        vectors = unit_vectors(drafted.votes, database.embedding.offset)
        vectors[twins >= 0] = database.vectors[twins[twins >= 0]]
        shown = drafts["assigned"] | (ranks(drafts["record"]) == 0)
        evidence = gather_evidence(
            database, queries, vectors, drafted._replace(calls=drafts), shown, options.neighbours
        )

        # A guess with nothing but chance behind it is no answer, and such a query resembles nothing.
        answered = np.zeros(queries.size, bool)
        answered[drafts["record"][evidence.call[~evidence.filler[evidence.hit]]]] = True
        answered[drafts["record"][drafts["match"] >= 0]] = True
        vectors[~answered] = 0
        hits = hit_table(database.proteins, database.vectors, queries, vectors, evidence.found)
        hits["by_profile"], hits["evalue"] = evidence.by_profile, evidence.evalues
        hits["listed"] = evidence.listed & answered[hits["record"]]
        kept = answered[drafts["record"]]
        calls = drafts[kept][list(CALL.names or ())].astype(CALL)
        calls["family"][calls["family"] == database.hierarchy.outsider] = NON_MEMBER
        backs = kept[evidence.call]
        backing = pairs((np.cumsum(kept) - 1)[evidence.call[backs]], evidence.hit[backs])
        found = Findings(calls, hits, backing, hits[:0], backing[:0], evidence.found.blocks, vectors)
        return found, evidence.filler, drafts["match"][kept]
