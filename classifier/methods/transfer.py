"""Learns, on held-out proteins, how close a neighbour must be for its function to be passed on."""

import re
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy.optimize import isotonic_regression

from classifier.align.fingerprints import fingerprints, lots
from classifier.core.options import Options
from classifier.core.threads import ordered_map
from classifier.methods.interface import Searcher
from classifier.model import Model
from classifier.output.functions import PASSED_ON, closeness, on_offer, says_something

PRECISION = 0.9

_MOST_PROTEINS = 3000
_FOLDS = 6  # A small reference is held out a part at a time, so that relatives stay to be found.
_LONGEST = 3000
_BATCH = 400
_LOT = 100  # Sets this draw apart from those of the method's own trials.
_CASE = np.dtype([("closeness", float), ("right", float), ("passed", float)])
# Made-up cases, which count only where real ones are few. Alone they ask for four residues in five.
_PRIOR = np.array([(c, 0, 0.5) for c in (0.1, 0.3, 0.5, 0.65, 0.79)] + [(0.8, 2, 2), (0.9, 2, 2)], _CASE)


def learn_transfer(
    model: Model, searcher_of: Callable[[Model], Searcher], threads: int | None
) -> dict[str, dict[str, Any]]:
    """See `output.functions.learnt`."""
    stored = model.proteins.annotations.letters.tobytes()
    cases: dict[str, list[tuple]] = {kind: [] for kind in PASSED_ON if f'"{kind}":'.encode() in stored}
    for protein, neighbour, close in _held_out(model, searcher_of(model), threads) if cases else ():
        ours, theirs = dict(model.annotations(protein)), on_offer(model, neighbour, close, protein)
        for kind, own in cases.items():
            if verdicts := _verdicts(kind, theirs.get(kind, ""), ours):
                own.append((close, sum(verdicts), len(verdicts)))
    return {kind: _summary(np.array(own, _CASE)) for kind, own in cases.items()}


def _held_out(model: Model, searcher: Searcher, threads: int | None) -> Iterator[tuple[int, int, float]]:
    """Annotated proteins, each with its nearest neighbour among the rest, and how close that is."""
    proteins = model.proteins
    usable = (proteins.annotations.lengths > 0) & (proteins.sequences.lengths <= _LONGEST)
    drawn = np.where(usable, lots(fingerprints(proteins.sequences), _LOT), np.inf)
    share = min(_MOST_PROTEINS / max(usable.sum(), 1), 1)

    def batches() -> Iterator[tuple[Searcher, np.ndarray]]:
        for low in np.arange(_FOLDS) / _FOLDS:
            hidden = (drawn >= low) & (drawn < min(low + 1 / _FOLDS, share))
            if hidden.any() and not hidden.all():
                view, chosen = searcher.hiding(hidden), np.flatnonzero(hidden)
                yield from ((view, chosen[start : start + _BATCH]) for start in range(0, len(chosen), _BATCH))

    def nearest(batch: tuple[Searcher, np.ndarray]) -> list[tuple[int, int, float]]:
        view, chosen = batch
        queries = proteins.sequences.take(chosen)
        found = view.search(queries, Options(neighbours=1))
        hits = found.hits[found.hits["nearest"]]
        outsiders = np.diff(proteins.domain_starts)[hits["target"]] == 0
        hits = hits[outsiders | np.isin(hits["record"], found.calls["record"][found.calls["assigned"]])]
        columns = chosen[hits["record"]], hits["target"], closeness(proteins, hits, queries.lengths)
        return list(zip(*(column.tolist() for column in columns), strict=True))

    return (case for batch in ordered_map(nearest, batches(), threads) for case in batch)


def _verdicts(kind: str, passed: str, truth: dict[str, str]) -> list[bool]:
    """Whether each value would be right. There are none if nothing is passed on, or nothing is known."""
    own, is_named = truth.get(kind, ""), says_something(truth.get("product", ""))
    if kind == "product":
        return [_plain(passed) == _plain(own)] if says_something(passed) and is_named else []
    values, known = passed.split(";") if passed else [], own.split(";")
    if kind == "go":
        return [value in known for value in values] if own else []
    # A protein that has a name but no EC number is taken to be no enzyme. 1.1.1.- is true of 1.1.1.1.
    right = [any(f"{each}.".startswith(f"{value.rstrip('.-')}.") for each in known) for value in values]
    return right if own or is_named else []


def _plain(product: str) -> str:
    return re.sub(r"^(?:putative|probable) |[\W_]", "", product.lower())


def _summary(cases: np.ndarray) -> dict[str, Any]:
    """For the precision, each half of the cases is judged by the other half's threshold."""
    halves = cases[::2], cases[1::2]
    passed = np.concatenate(
        [own[own["closeness"] >= _threshold(other)] for own, other in zip(halves, halves[::-1], strict=True)]
    )
    count = int(passed["passed"].sum())
    precision = round(float(passed["right"].sum() / count), 4) if count else None
    return {"closeness": _threshold(cases), "precision": precision, "count": count}


def _threshold(cases: np.ndarray) -> float:
    """The least closeness from which on the precision holds at every level, and not only on the whole.

    Users' proteins lie further from the reference than its own do, so near twins must not pay for the rest.
    An identical protein is always close enough.
    """
    cases = np.append(cases, _PRIOR)
    levels, level = np.unique(cases["closeness"], return_inverse=True)
    totals = np.bincount(level, cases["passed"])
    rates = np.bincount(level, cases["right"]) / totals
    enough = isotonic_regression(rates, weights=totals).x >= PRECISION
    return float(levels[enough][0]) if enough.any() else 1.0
