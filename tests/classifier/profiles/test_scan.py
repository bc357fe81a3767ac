"""The profiles' index and its scan, against plain versions of the same."""

import numpy as np
import pytest

from classifier.align.seeds import NO_SEED, masked
from classifier.compiled.jit import kernel
from classifier.core.ragged import Index
from classifier.methods.classifying import searcher_of
from classifier.methods.default.searching.matches import EFFORT
from classifier.profiles.scan import _gather, scan


def test_hits_are_gathered_whole_and_in_order_across_blocks():
    random = np.random.default_rng(0)
    starts = np.cumsum([0, 3, 0, 5000, 40, 700]).astype(np.uint32)
    index = Index(starts, random.integers(1000, size=starts[-1], dtype=np.uint32))
    keys = random.integers(NO_SEED, 5, (9, 3), dtype=np.int32)
    found, cursor, (columns, positions) = [], (0, 0, 0), np.zeros((2, len(index.entries)), np.int64)
    gather = kernel(_gather.py_func)
    while cursor[0] < len(keys):
        count, cursor = gather(index, keys, cursor, columns, positions)
        found += zip(positions[:count].tolist(), columns[:count].tolist(), strict=True)
    assert found == [
        (position, column)
        for (position, _), key in np.ndenumerate(keys)
        if key != NO_SEED
        for column in index.entries[starts[key] : starts[key + 1]].tolist()
    ]


@pytest.mark.parametrize("sensitive", [False, True])
def test_the_scan_finds_a_centre_on_its_own_diagonal(small_model, sensitive):
    database = searcher_of(small_model).database
    centres = database.clusters.profiles.centres
    shortened = centres.cut(centres.starts[:-1] + 3, centres.starts[1:])
    query, profile, diagonal = scan(
        masked(shortened), database.sketches, database.clusters.lookup.seeds, EFFORT[sensitive]
    )
    assert ((query == profile) & (diagonal == 3)).sum() > 0.9 * centres.size
