"""Classification: the one entry for the command line, the workers and the evaluation."""

from collections.abc import Iterable, Iterator
from functools import partial
from weakref import WeakKeyDictionary

import numpy as np

from classifier.model import Model
from classifier.predictions import DEFAULT_NEIGHBOURS
from classifier.proteins import Record, batches
from classifier.results import Results
from classifier.search import default
from classifier.search.alignments import align
from classifier.search.database import Database
from classifier.search.evidence import Outcome
from classifier.search.profiles import Profiles
from classifier.search.sequences import Sequences
from classifier.threads import ordered_map

_BATCH_RESIDUES = 500_000
_GIANT = 40_000  # Long enough to need 32-bit cells.

_databases: WeakKeyDictionary[Model, Database] = WeakKeyDictionary()


def classify(
    model: Model,
    records: Iterable[Record],
    *,
    neighbours: int = DEFAULT_NEIGHBOURS,
    sensitive: bool = False,
    threads: int | None = None,
) -> Iterator[Results]:
    """Stream results in order, on every core unless `threads` says otherwise."""
    work = partial(classify_batch, model, neighbours=neighbours, sensitive=sensitive)
    return ordered_map(work, batches(records, _BATCH_RESIDUES), threads)


def classify_batch(
    model: Model, records: list[Record], *, neighbours: int = DEFAULT_NEIGHBOURS, sensitive: bool = False
) -> Results:
    """On this thread. A record's result does not depend on the others."""
    if model not in _databases:
        _databases[model] = Database(model.arrays)
    usable = np.array([index for index, record in enumerate(records) if not record.skipped], np.int64)
    sequences = [records[index].sequence for index in usable.tolist()]
    outcome = search(model, _databases[model], sequences, neighbours, sensitive)
    for table in (outcome.hits, outcome.calls):
        table["record"] = usable[table["record"]]
    vectors = np.zeros((len(records), outcome.vectors.shape[1]), outcome.vectors.dtype)
    vectors[usable] = outcome.vectors
    arrays = outcome._asdict() | {"vectors": vectors, "neighbours": neighbours}
    return Results(model, records, {name: np.asarray(value) for name, value in arrays.items()})


def search(
    model: Model, database: Database, sequences: list[str], k: int, sensitive: bool = False
) -> Outcome:
    if model.manifest["method"] == "paper":
        from classifier.search import paper

        return paper.search(database, model.manifest["parameters"], sequences, k)
    return default.search(database, Sequences.of(sequences), k, sensitive)


def warm_up(model: Model) -> None:
    """Compile or load every kernel now, and not during someone's job."""
    protein = model.protein(0).sequence
    classify_batch(model, [Record(1, "", "", protein, len(protein))])
    only = np.zeros(1, np.int64)
    align(
        Sequences.of(["A" * _GIANT]),
        Profiles.of(Sequences.of(["A"]), model.arrays["substitution"]),
        only,
        only,
    )
