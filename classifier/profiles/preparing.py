"""From pyhmmer's profiles to a library that can be searched."""

from typing import Any, NamedTuple

import numpy as np

from classifier.compiled.jit import kernel
from classifier.core.layout import HIGHEST_SCORE, LANES, PROFILE_PATTERN, SKETCH_CLASSES
from classifier.core.progress import Progress, silent
from classifier.core.ragged import expand, offsets
from classifier.core.sequences import AMINO_ACIDS, BACKGROUND, LETTERS, UNKNOWN, Sequences
from classifier.profiles.index import ProfileIndex, column_starts
from classifier.profiles.indexing import index_profiles, sketch
from classifier.profiles.library import (
    DD,
    DM,
    ENTRY,
    EXIT,
    MD,
    MI,
    MM,
    NULL,
    STEPS,
    WIDTH,
    Library,
    stripe_starts,
    striped,
    unstriped,
)
from classifier.profiles.tables import Tables

_SEEDS_PER_COLUMN = 60
_MOST_SEEDS = 300_000_000  # About three bytes each. A larger library gets fewer for each column.
_LEAST_ODDS = np.finfo(np.float16).smallest_normal
_NEUTRAL_SKETCH = sum(4**place for place in range(len(SKETCH_CLASSES)))  # Level 1 for every class.


class _Emissions(NamedTuple):
    odds: np.ndarray
    starts: np.ndarray  # Of each profile's stripes.
    centres: Sequences

    def chances(self, part: np.ndarray) -> np.ndarray:
        """Against the background that the index assumes."""
        bounds = zip(self.starts[part], self.starts[part + 1], self.centres.lengths[part], strict=True)
        odds = np.concatenate([unstriped(self.odds[start:stop], length) for start, stop, length in bounds])
        return odds[:, :UNKNOWN] * BACKGROUND.astype(np.float32)


def prepare(
    hmms: dict[str, Any], clans: np.ndarray, threads: int | None = None, progress: Progress = silent
) -> Library:
    """Profiles are numbered in the order of `hmms`, as `clans` is: each one's clan, or -1."""
    lengths = np.array([hmm.M for hmm in hmms.values()])
    centres = Sequences(np.empty(lengths.sum(), np.uint8), offsets(lengths))
    profiles, starts, columns = Tables.blank(centres), stripe_starts(lengths), column_starts(centres)
    odds = np.empty((starts[-1], LETTERS, WIDTH), np.float16)
    steps = np.empty((starts[-1], STEPS, WIDTH), np.float32)
    letters = np.frombuffer(AMINO_ACIDS.encode(), np.uint8)
    for number, hmm in enumerate(hmms.values()):
        if number % 1000 == 0:
            progress("Preparing the profiles", 0.2 * number / len(hmms))
        own, stripes = _odds(hmm), slice(starts[number], starts[number + 1])
        odds[stripes], steps[stripes] = striped(own), striped(_steps(hmm))
        consensus = (own[:, :UNKNOWN] * NULL).argmax(axis=1)
        centres.letters[centres.starts[number] : centres.starts[number + 1]] = letters[consensus]
        block = profiles.scores[columns[number] * LETTERS : columns[number + 1] * LETTERS].reshape(
            LETTERS, -1
        )
        block[:, LANES:] = np.rint(2 * np.log2(own.T, dtype=np.float32)).clip(max=HIGHEST_SCORE)
    progress("Indexing the profiles", 0.2)
    cutoffs = [hmm.cutoffs.gathering for hmm in hmms.values()]
    return Library(
        Sequences.of(list(hmms)),
        np.asarray(clans, np.int32),
        profiles,
        _index(_Emissions(odds, starts, centres), threads),
        odds.view(np.uint16),
        steps,
        np.array([np.asarray(hmm.transition_probabilities)[0] for hmm in hmms.values()]),
        np.array(list(map(_composition, hmms.values()))),
        np.array([np.asarray(hmm.evalue_parameters.as_vector()).reshape(3, 2) for hmm in hmms.values()]),
        np.array([pair or (0, 0) for pair in cutoffs], np.float32),
        np.array([pair is not None for pair in cutoffs]),
    )


def _odds(hmm: Any) -> np.ndarray:
    """An unknown residue scores what residues do on average."""
    odds = np.empty((hmm.M, LETTERS), np.float16)
    odds[:, :UNKNOWN] = np.maximum(np.asarray(hmm.match_emissions)[1:] / NULL, _LEAST_ODDS)
    odds[:, UNKNOWN] = np.exp(np.log(odds[:, :UNKNOWN], dtype=np.float32) @ NULL)
    return odds


def _composition(hmm: Any) -> np.ndarray:
    if hmm.composition is None:
        (hmm := hmm.copy()).set_composition()
    return np.nan_to_num(np.array(hmm.composition)[:UNKNOWN]).clip(0, 1)


def _steps(hmm: Any) -> np.ndarray:
    transitions, steps = np.asarray(hmm.transition_probabilities).clip(0, 1), np.zeros((hmm.M, STEPS))
    steps[:-1, :ENTRY] = transitions[1:-1]
    _open_and_close(float(transitions[0, MM] + transitions[0, MI]), steps)
    return steps.astype(np.float32)


@kernel
def _open_and_close(used: float, steps: np.ndarray) -> None:
    """As in HMMER, an alignment starts at a column as often as whole alignments use its match."""
    length, total, deletions = len(steps), 1e-30, 0.0
    for column in range(length):
        own = steps[column]
        own[ENTRY] = used
        total += used * (length - column)
        used = used * (own[MM] + own[MI]) + max(1 - used, 0.0) * own[DM]
    for own in steps[::-1]:
        own[ENTRY], own[EXIT] = own[ENTRY] / total, 1 + own[MD] * deletions
        deletions = 1 + own[DD] * deletions


def _index(emissions: _Emissions, threads: int | None) -> ProfileIndex:
    columns, starts = len(emissions.centres.letters), column_starts(emissions.centres)
    sketches = sketch(emissions, threads)
    # Many profiles are hardly longer than the scan's window, so overhanging one must cost little.
    sketches[expand(starts, starts + LANES)[1]] = _NEUTRAL_SKETCH
    per_column = min(_SEEDS_PER_COLUMN, _MOST_SEEDS / columns)
    seeds = index_profiles(emissions, np.ones(columns, bool), PROFILE_PATTERN, per_column, threads)
    return ProfileIndex(sketches, seeds)
