"""Running the search's steps over a whole reference, on several cores."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import TypeVar

import numpy as np

from classifier.search.alignments import Alignments, lengths
from classifier.search.profiles import Profiles
from classifier.search.sequences import Sequences
from classifier.threads import ordered_map

Outcome = TypeVar("Outcome")
Aligner = Callable[[Sequences, Profiles, np.ndarray, np.ndarray], Alignments]


def in_parts(
    function: Callable[[np.ndarray], Outcome], sizes: np.ndarray, threads: int | None, part: int = 200_000
) -> Iterator[Outcome]:
    """Call `function` on runs of indices whose `sizes` add up to about `part`."""
    cuts = np.flatnonzero(np.diff(np.cumsum(sizes) // part)) + 1
    return ordered_map(function, (np.arange(*run) for run in pairwise([0, *cuts, len(sizes)])), threads)


def align_all(
    aligner: Aligner,
    queries: Sequences,
    targets: Profiles,
    query: np.ndarray,
    target: np.ndarray,
    threads: int | None,
) -> Alignments:
    def align_part(part: np.ndarray) -> Alignments:
        return aligner(queries, targets, query[part], target[part])

    return Alignments.join(*in_parts(align_part, lengths(queries, query), threads, 1_000_000))
