"""Joining a profile library to the proteins, and learning whom to believe where they differ."""

from dataclasses import replace

import numpy as np

from classifier.core.options import Options
from classifier.core.ragged import ranks
from classifier.core.references import Family
from classifier.core.sequences import Sequences
from classifier.methods.default.learning.examples import NOTE, Examples, compact
from classifier.methods.default.learning.network import learn_network
from classifier.methods.default.searching.arbiter import hear
from classifier.methods.default.searching.database import Database
from classifier.methods.default.searching.rounds import search_in_rounds
from classifier.methods.library.matches import shelve
from classifier.methods.trials import Trial, run_trials
from classifier.model.engines import Arbiter, Confidence, Network
from classifier.profiles.library import Library

_SHARED_LABELS = 0.5  # Trials teach only if so many matches of labelled families bear their protein's label.


def untaught_arbiter(database: Database, library: Library, families: list[Family]) -> Arbiter:
    """A profile lies in the embedding where its family's largest clusters do, and they are its evidence."""
    shelf, sizes = shelve(library, families), np.diff(database.clusters.starts)
    cluster, family = database.proteins.families_of(database.centres)
    order = np.lexsort((-sizes[cluster], np.bincount(cluster)[cluster] > 1, family))
    place, centres = ranks(family), np.full((len(families) + 1, 2), -1, np.int32)
    centres[family[place < 2], place[place < 2]] = database.centres[cluster[order][place < 2]]
    centres = centres[shelf.families]
    rows = database.embedding.projection[database.proteins.representative[centres[:, 0]]]
    rows = np.where(centres[:, :1] >= 0, rows, shelf.projection * np.sqrt(rows.shape[1], dtype=np.float32))
    return Arbiter(shelf._replace(projection=rows), centres, Network.blank())


def gather_cases(
    database: Database,
    confidence: Confidence,
    library: Library,
    arbiter: Arbiter,
    trials: list[Trial],
    threads: int | None,
) -> list[Examples]:
    labelled = np.bincount(database.proteins.domains["family"], minlength=database.hierarchy.outsider + 1) > 0

    def examples(view: Database, trial: Trial) -> Examples:
        queries = Sequences.of([query.sequence for query in trial.queries])
        calls = search_in_rounds(view, confidence, queries, Options()).calls
        case = hear(view, library, arbiter, queries, calls, False)
        truths = [database.hierarchy.closure(query.families) for query in trial.queries]
        notes = np.zeros(len(case.record), NOTE)
        notes["right"] = [
            f in truths[r] for r, f in zip(case.record.tolist(), case.family.tolist(), strict=True)
        ]
        notes["lot"] = np.array([query.lot for query in trial.queries])[case.record]
        # The labels cannot judge a family that no protein has.
        judged = labelled[case.family] & (case.family != database.hierarchy.outsider)
        return Examples(
            compact({name: values[judged] for name, values in case.features.items()}), notes[judged]
        )

    return list(run_trials(examples, lambda hidden: replace(database, hiding=hidden), trials, threads))


def teach(cases: list[Examples], threads: int | None) -> Network:
    if not cases:
        return Network.blank()
    examples = Examples.join(cases)
    matches = examples.notes["right"][examples.features["passes"] > 0]
    if matches.sum() <= _SHARED_LABELS * len(matches):
        return Network.blank()
    return learn_network(examples, 1, threads)[0]
