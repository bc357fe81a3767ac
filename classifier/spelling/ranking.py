"""Which candidate was meant: a score from its frequency and the costs of the edits that lead to it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from math import log1p
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import OSA, Levenshtein

Features = list[tuple[str, float]]

PRIOR = {"skeleton edits": -2.0, "edits": -1.0, "other case": -1.0, "frequency": 0.3, "distance": -3.0}
"""The weights when there are no corrections to learn from. Learning starts from them, and is drawn back."""

_PULL = 1.0
_CLASSES = str.maketrans(dict.fromkeys("aeiouy", "a") | dict.fromkeys("bcdfghjklmnpqrstvwxz", "b"))


class Candidate(NamedTuple):
    word: str
    frequency: float
    distance: float  # In the embedding.
    skeleton_edits: int


def features(typed: str, candidate: Candidate) -> Features:
    """Stored weights go by these names, so a name keeps its meaning for good."""
    source, target = typed.lower(), candidate.word.lower()
    cases = _case(typed), _case(candidate.word)
    found = [
        ("skeleton edits", candidate.skeleton_edits),
        ("edits", OSA.distance(source, target)),
        ("other case", cases[0] != cases[1]),
        ("frequency", log1p(candidate.frequency)),
        ("distance", candidate.distance),
        (f"skeleton edits {min(candidate.skeleton_edits, 4)}", 1),
        (f"case {cases[0]} {cases[1]}", 1),
        ("listed", candidate.frequency > 0),
    ]
    for before, old, new, after in _edits(f"^^{source}$$", f"^^{target}$$"):
        edit = f"\t{old}\t{new}\t"
        left, right = before[-1:], after[:1]
        contexts = (edit, left + edit, edit + right, left + edit + right, before + edit, edit + after)
        found += [(name, 1) for name in contexts]
        found += [("class " + name.translate(_CLASSES), 1) for name in contexts[:4]]
        if not (old and new) and (old + new) in (left, right):
            found.append((f"doubling {len(old)}", 1))
    return found


def score(weights: Mapping[str, float], found: Features) -> float:
    return sum([weights.get(name, 0.0) * value for name, value in found])


def learn(examples: Iterable[Sequence[tuple[Features, bool]]]) -> dict[str, float]:
    """The weights under which the right candidates are likeliest, each among those of its misspelling."""
    from scipy.optimize import minimize
    from scipy.sparse import csr_array

    examples = [example for example in examples if any(right for _, right in example)]
    if not examples:
        return PRIOR
    rows, rights = zip(*(row for example in examples for row in example), strict=True)
    names = {name: column for column, name in enumerate(PRIOR)}
    cells = [
        (row, names.setdefault(name, len(names)), value)
        for row, found in enumerate(rows)
        for name, value in found
    ]
    row, column, value = np.array(cells).T
    matrix = csr_array((value, (row.astype(int), column.astype(int))))
    owner = np.repeat(np.arange(len(examples)), list(map(len, examples)))
    starts, right = np.unique(owner, return_index=True)[1], np.array(rights)
    prior = np.array([PRIOR.get(name, 0.0) for name in names])

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores = matrix @ weights
        wanted = np.where(right, scores, -np.inf)
        of_all, of_right = np.logaddexp.reduceat(scores, starts), np.logaddexp.reduceat(wanted, starts)
        excess, drift = np.exp(scores - of_all[owner]) - np.exp(wanted - of_right[owner]), weights - prior
        return (of_all - of_right).sum() + _PULL * drift @ drift / 2, excess @ matrix + _PULL * drift

    weights = minimize(loss, prior, jac=True, method="L-BFGS-B", options={"maxiter": 200}).x
    return {name: weight for name, weight in zip(names, weights.tolist(), strict=True) if abs(weight) > 0.005}


def _case(word: str) -> str:
    return (
        "lower"
        if word.islower()
        else "upper"
        if word.isupper()
        else "title"
        if word[1:].islower()
        else "mixed"
    )


def _edits(source: str, target: str) -> Iterator[tuple[str, str, str, str]]:
    """Each run of changed letters: the two before it, as typed, as meant, and the two after it."""
    blocks = Levenshtein.editops(source, target).as_matching_blocks()
    for left, right in pairwise(blocks[:-1]):
        start, stop = left.a + left.size, right.a
        meant = target[left.b + left.size : right.b]
        yield source[start - 2 : start], source[start:stop], meant, source[stop : stop + 2]
