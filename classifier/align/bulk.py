"""Aligning very many pairs, on several cores."""

from collections.abc import Callable

import numpy as np

from classifier.align.alignments import Alignments, lengths
from classifier.align.targets import Targets
from classifier.core.sequences import Sequences
from classifier.core.threads import in_parts

Aligner = Callable[[Sequences, Targets, np.ndarray, np.ndarray], Alignments]


def align_all(
    aligner: Aligner,
    queries: Sequences,
    targets: Targets,
    query: np.ndarray,
    target: np.ndarray,
    threads: int | None,
) -> Alignments:
    def align_part(part: np.ndarray) -> Alignments:
        return aligner(queries, targets, query[part], target[part])

    return Alignments.join(*in_parts(align_part, lengths(queries, query), threads, 1_000_000))
