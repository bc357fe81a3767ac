"""Classification: the one entry for the command line, the workers and the library."""

from collections.abc import Iterable, Iterator
from functools import partial
from weakref import WeakKeyDictionary

import numpy as np

from classifier.align.alignments import align
from classifier.align.targets import Targets
from classifier.core.options import DEFAULTS, Options
from classifier.core.records import Record, batches
from classifier.core.sequences import LETTERS, Sequences
from classifier.core.threads import ordered_map
from classifier.errors import OutdatedModelError
from classifier.methods.interface import Searcher, method_named
from classifier.model import Model
from classifier.output.results import Results

_BATCH_RESIDUES = 500_000
_GIANT = 40_000  # Long enough to need 32-bit cells.

_searchers: WeakKeyDictionary[Model, Searcher] = WeakKeyDictionary()


def classify(
    model: Model, records: Iterable[Record], options: Options = DEFAULTS, threads: int | None = None
) -> Iterator[Results]:
    """Stream results in order, on every core unless `threads` says otherwise."""
    work = partial(classify_batch, model, options=options)
    return ordered_map(work, batches(records, _BATCH_RESIDUES), threads)


def classify_batch(model: Model, records: list[Record], options: Options = DEFAULTS) -> Results:
    """On this thread. A record's result does not depend on the others."""
    usable = np.array([index for index, record in enumerate(records) if not record.skipped], np.int64)
    queries = Sequences.of([records[index].sequence for index in usable.tolist()])
    found = searcher_of(model).search(queries, options)
    for table in (found.calls, found.hits, found.profile_hits):
        table["record"] = usable[table["record"]]
    vectors = np.zeros((len(records), found.vectors.shape[1]), found.vectors.dtype)
    vectors[usable] = found.vectors
    return Results(model, records, found._replace(vectors=vectors), options.neighbours)


def searcher_of(model: Model) -> Searcher:
    if model.engine is None:
        raise OutdatedModelError("The model was made by an earlier release, and must be rebuilt first.")
    if model not in _searchers:
        _searchers[model] = method_named(model.manifest["method"]).searcher(model)
    return _searchers[model]


def warm_up(model: Model) -> None:
    """Compile or load every kernel now, and not during someone's job."""
    protein = model.protein(0).sequence if model.proteins.size else ""
    protein += model.consensus(0) if model.library else ""
    classify_batch(model, [Record(1, "", "", f"M{protein}", len(protein) + 1)])
    only, table = (
        np.zeros(1, np.int64),
        Targets.of_proteins(Sequences.of(["A"]), np.zeros((LETTERS, LETTERS), np.int8)),
    )
    align(Sequences.of(["A" * _GIANT]), table, only, only)
