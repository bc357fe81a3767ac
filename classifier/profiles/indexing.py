"""Making the profiles' seed index and sketches."""

from collections.abc import Iterable
from typing import NamedTuple, Protocol

import numpy as np

from classifier.align.seeds import SEED_BASE, pattern_offsets
from classifier.compiled.filing import invert
from classifier.compiled.jit import kernel, writable
from classifier.core.index import Index
from classifier.core.layout import LANES, SEED_CLASSES, SKETCH_CLASSES, SKETCH_SCORES
from classifier.core.ragged import expand
from classifier.core.sequences import AMINO_ACIDS, BACKGROUND, Sequences
from classifier.core.threads import in_parts
from classifier.profiles.index import column_starts

_RARITY = 0.7  # A seed is worth its chance in a relative, over this power of its chance anywhere.
_USUAL_LENGTH = 250  # A profile this long gets `per_column` seeds a column.
_PART = 20_000  # Columns at a time, so that their chances stay in the cache.
_ATTEMPTS = 10  # At a profile's threshold. The later half take shorter steps.
_TOO_FEW, _TOO_MANY = 0.7, 1.4  # Times the budget.
_ROOM = 2  # Times the budget: listing stops there.
_GROWTH = 1.2  # A threshold one bit lower gives e to this power as many seeds: about three times.
_STEP_UP, _STEP_DOWN = 1.2, -1.5  # The longest steps, in bits.


class Expectations(Protocol):
    """Profiles, as far as their index depends on them."""

    @property
    def centres(self) -> Sequences: ...

    def chances(self, part: np.ndarray) -> np.ndarray:
        """Of each residue in each column, for a run of profiles."""


class _Ranked(NamedTuple):
    """The columns of a run of profiles."""

    worth: np.ndarray  # In bits, of each class of residue, best first.
    classes: np.ndarray  # In that order.
    usable: np.ndarray
    starts: np.ndarray  # Of each profile.
    budgets: np.ndarray
    places: np.ndarray  # The pattern's.


@writable
class _Stack(NamedTuple):
    """For each place of a seed that is being spelt:"""

    choice: np.ndarray  # the next rank to try,
    so_far: np.ndarray  # the worth and
    prefix: np.ndarray  # the key of the places before it,
    at_best: np.ndarray  # and the most that it and the later ones can add.


@writable
class _Listed(NamedTuple):
    keys: np.ndarray
    counts: np.ndarray  # For each column, padding included.


def sketch(columns: Expectations, threads: int | None) -> np.ndarray:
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

    list(in_parts(fill, columns.centres.lengths, threads, _PART))
    return sketches


def index_profiles(
    columns: Expectations,
    wanted: np.ndarray,
    pattern: str,
    per_column: float | np.ndarray,
    threads: int | None,
) -> Index:
    """File each profile's `wanted` columns under its most telling seeds. `per_column` may vary by profile."""
    members, places = _members(SEED_CLASSES), pattern_offsets(pattern)
    cost = (_RARITY * np.log2(BACKGROUND @ members)).astype(np.float32)
    centres = columns.centres

    def list_seeds(part: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        worth = np.log2(columns.chances(part) @ members) - cost
        starts = centres.starts[part[0] : part[-1] + 2]
        usable = wanted[starts[0] : starts[-1]]
        starts = starts - starts[0]
        # Short profiles need as many hits as long ones, so they get more seeds a column.
        density = np.broadcast_to(per_column, centres.size)[part]
        budgets = (density * np.sqrt(_USUAL_LENGTH * np.add.reduceat(usable, starts[:-1]))).astype(np.int64)
        keys = np.empty(_ROOM * budgets.sum(), np.int32)
        counts = np.zeros(len(worth) + LANES * len(part), np.int32)
        classes = np.argsort(-worth, axis=1).astype(np.uint8)
        ranked = np.take_along_axis(worth, classes, axis=1)
        choice, prefix = np.zeros((2, len(places) + 1), np.int64)
        so_far, at_best = np.zeros((2, len(places) + 1))
        used = _list_seeds(
            _Ranked(ranked, classes, usable, starts, budgets, places),
            _Stack(choice, so_far, prefix, at_best),
            _Listed(keys, counts),
        )
        return keys[:used].copy(), counts

    # These grow in place: a list of parts and its concatenation would double a large build's peak.
    keys, counts = bytearray(), bytearray(4)
    for more_keys, more_counts in in_parts(list_seeds, centres.lengths, threads, _PART):
        keys += more_keys.data
        counts += more_counts.data
    starts = np.frombuffer(counts, np.int32)
    return invert(np.frombuffer(keys, np.int32), starts.cumsum(out=starts), SEED_BASE ** len(places))


def _members(classes: Iterable[str]) -> np.ndarray:
    return np.array([[letter in group for group in classes] for letter in AMINO_ACIDS], np.float32)


@kernel
def _list_seeds(columns: _Ranked, stack: _Stack, out: _Listed) -> int:
    """Write each column's seeds above a threshold, which moves until the profile's budget is about spent."""
    worth, classes, usable, starts, budgets, places = columns
    (choice, so_far, prefix, at_best), (keys, counts) = stack, out
    depth, used, threshold = len(places), 0, 0.0
    for profile in range(len(budgets)):
        first, stop = starts[profile], starts[profile + 1] - places[-1]
        base, budget, inherited = used, budgets[profile], threshold
        for attempt in range(_ATTEMPTS):
            used = base
            for column in range(first, stop):
                before, level = used, 0
                for later in range(depth - 1, -1, -1):
                    at_best[later] = at_best[later + 1] + worth[column + places[later], 0]
                choice[0] = 0
                while usable[column] and level >= 0 and used < base + _ROOM * budget:
                    rank, row = choice[level], column + places[level]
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
                        choice[level], prefix[level] = 0, key
                        so_far[level] = so_far[level - 1] + worth[row, rank]
                counts[column + (profile + 1) * LANES] = used - before
            ratio = (used - base + 1) / (budget + 1)
            if _TOO_FEW < ratio < _TOO_MANY:
                break
            # A listing that ran out of room says nothing of how many there are.
            step = _STEP_UP if ratio > 0.95 * _ROOM else max(_STEP_DOWN, np.log(ratio) / _GROWTH)
            threshold += step / (1 + 2 * attempt // _ATTEMPTS)
        else:
            threshold = inherited  # One odd profile must not leave the next too far to go.
    return used
