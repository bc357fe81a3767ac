"""Making the profiles' seed index and sketches."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from classifier.align.seeds import SEED_BASE, pattern_offsets
from classifier.align.tables import column_starts
from classifier.compiled.jit import kernel
from classifier.core.layout import LANES, SEED_CLASSES, SKETCH_CLASSES, SKETCH_SCORES
from classifier.core.ragged import Index, expand
from classifier.core.sequences import AMINO_ACIDS, BACKGROUND
from classifier.core.threads import in_parts
from classifier.profiles.columns import Columns

_RARITY = 0.7  # A seed is worth its chance in a relative, over this power of its chance anywhere.


def sketch(columns: Columns, threads: int | None) -> np.ndarray:
    members, starts = _members(SKETCH_CLASSES), column_starts(columns.centres)
    bounds = (
        BACKGROUND @ members * 2 ** (np.add(SKETCH_SCORES[1:], SKETCH_SCORES[:-1])[:, None] / 4)
    ).astype(np.float32)
    places = 4 ** np.arange(len(SKETCH_CLASSES), dtype=np.int32)
    sketches = np.zeros(starts[-1] + LANES, np.int32)

    def fill(part: np.ndarray) -> None:
        chances = columns.chances(part) @ members
        levels = sum((chances > bound).view(np.uint8) for bound in bounds)
        sketches[expand(starts[part] + LANES, starts[part + 1])[1]] = levels @ places

    list(in_parts(fill, columns.centres.lengths, threads, 20_000))
    return sketches


def index_profiles(
    columns: Columns, wanted: np.ndarray, pattern: str, per_column: float, threads: int | None
) -> Index:
    """File each profile's `wanted` columns under its most telling seeds."""
    members, places = _members(SEED_CLASSES), pattern_offsets(pattern)
    cost = (_RARITY * np.log2(BACKGROUND @ members)).astype(np.float32)
    centres = columns.centres

    def list_seeds(part: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        worth = np.log2(columns.chances(part) @ members) - cost
        starts = centres.starts[part[0] : part[-1] + 2]
        usable = wanted[starts[0] : starts[-1]]
        starts = starts - starts[0]
        # Short profiles need as many hits as long ones, so they get more seeds a column.
        budgets = (per_column * np.sqrt(250 * np.add.reduceat(usable, starts[:-1]))).astype(np.int64)
        keys = np.empty(2 * budgets.sum(), np.int32)
        counts = np.zeros(len(worth) + LANES * len(part), np.int32)
        classes = np.argsort(-worth, axis=1).astype(np.uint8)
        ranked = np.take_along_axis(worth, classes, axis=1)
        used = _list_seeds(
            (ranked, classes, usable, starts, budgets, places), np.zeros((4, len(places) + 1)), keys, counts
        )
        return keys[:used].copy(), counts

    # These grow in place: a list of parts and its concatenation would double a large build's peak.
    keys, counts = bytearray(), bytearray(4)
    for more_keys, more_counts in in_parts(list_seeds, centres.lengths, threads, 20_000):
        keys += more_keys.data
        counts += more_counts.data
    starts = np.frombuffer(counts, np.int32)
    return invert(np.frombuffer(keys, np.int32), starts.cumsum(out=starts), SEED_BASE ** len(places))


def _members(classes: Iterable[str]) -> np.ndarray:
    return np.array([[letter in group for group in classes] for letter in AMINO_ACIDS], np.float32)


def invert(keys: np.ndarray, starts: np.ndarray, size: int) -> Index:
    """From each item's keys to each key's items."""
    matrix = csr_array(
        (np.ones(len(keys), bool), keys, starts.astype(np.int32, copy=False)), (len(starts) - 1, size)
    ).tocsc()
    matrix.sum_duplicates()
    return Index(matrix.indptr.astype(np.uint32), matrix.indices.astype(np.int32, copy=False).view(np.uint32))


@kernel
def _list_seeds(inputs: Any, stack: Any, keys: Any, counts: Any) -> int:
    """Write each column's seeds above a threshold, which moves until the profile's budget is about spent."""
    worth, classes, usable, starts, budgets, places = inputs
    choice, so_far, prefix, at_best = stack[0], stack[1], stack[2], stack[3]
    depth, used, threshold = len(places), 0, 0.0
    for profile in range(len(budgets)):
        first, stop = starts[profile], starts[profile + 1] - places[-1]
        base, budget = used, budgets[profile]
        for attempt in range(10):
            used = base
            for column in range(first, stop):
                before, level = used, 0
                for later in range(depth - 1, -1, -1):
                    at_best[later] = at_best[later + 1] + worth[column + places[later], 0]
                choice[0] = 0
                while usable[column] and level >= 0 and used < base + 2 * budget:
                    rank, row = int(choice[level]), column + places[level]
                    if rank == SEED_BASE or so_far[level] + worth[row, rank] + at_best[level + 1] < threshold:
                        level -= 1
                        continue
                    choice[level] += 1
                    key = prefix[level] * SEED_BASE + classes[row, rank]
                    if level + 1 == depth:
                        keys[used] = key
                        used += 1
                    else:
                        level += 1
                        choice[level], so_far[level], prefix[level] = (
                            0,
                            so_far[level - 1] + worth[row, rank],
                            key,
                        )
                counts[column + (profile + 1) * LANES] = used - before
            ratio = (used - base + 1) / (budget + 1)
            if 0.7 < ratio < 1.4:
                break
            # One bit lower gives about three times as many.
            threshold += (1.2 if ratio > 1.9 else max(-1.5, np.log(ratio) / 1.2)) / (1 + attempt // 5)
    return used
