"""A model's own figures, from trials that its confidence was not fitted to."""

from collections import Counter
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from classifier.core.options import Options
from classifier.core.references import Family
from classifier.core.sequences import Sequences
from classifier.methods.hierarchy import Hierarchy
from classifier.methods.interface import Searcher
from classifier.methods.trials import Trial, run_trials

Verdicts = Any  # A record array with the fields of Verdict.

_BANDS = (0, 30, 40, 50, 70, 90, 100)
_CLOSE = 50  # Percent identity from which a wrong neighbour is the classes' fault, and not the search's.
_TOLERABLE_CONFUSION = 0.1


class Verdict(NamedTuple):
    kind: str
    known: bool  # Its families have other members.
    right: bool  # The nearest family.
    confidence: float
    identity: float
    distance: float
    truth: int  # One of its families.
    guess: int  # The nearest family.
    wanted: int
    made: int
    good: int
    wrong: int  # Unlike a true family's parent, which is neither good nor wrong.


def judge(searcher: Searcher, hierarchy: Hierarchy, trials: list[Trial], threads: int | None) -> Verdicts:
    def verdicts(view: Searcher, trial: Trial) -> list[Verdict]:
        found = view.search(Sequences.of([query.sequence for query in trial.queries]), Options(neighbours=1))
        hits = found.hits[found.hits["nearest"]][["record", "matches", "pairs", "distance"]]
        nearest = {record: figures for record, *figures in hits.tolist()}
        calls = found.calls[["family", "confidence", "assigned"]].tolist()
        cuts = np.searchsorted(found.calls["record"], np.arange(len(trial.queries) + 1)).tolist()
        judged = []
        for record, (sequence, families, _) in enumerate(trial.queries):
            own, truth = calls[cuts[record] : cuts[record + 1]], families - {hierarchy.outsider}
            made, fitting = {family for family, _, assigned in own if assigned}, hierarchy.closure(truth)
            guess, confidence, _ = own[0] if own and own[0][0] >= 0 else (-1, 0.0, False)
            matches, pairs, distance = nearest.get(record, (0, 0, np.inf))
            # A short alignment's identity says little, so at least half the protein counts.
            identity = 100 * matches / max(pairs, len(sequence) / 2)
            judged.append(
                Verdict(
                    trial.kind if truth else "stranger",
                    bool(truth) and truth <= trial.visible,
                    guess in fitting,
                    confidence,
                    identity,
                    distance,
                    min(truth, default=-1),
                    guess,
                    len(truth),
                    len(made - (fitting - truth)),
                    len(made & truth),
                    len(made - fitting),
                )
            )
        return judged

    whole = (trial for trial in trials if trial.kind in ("random", "distant", "stranger"))
    rows = [verdict for part in run_trials(verdicts, searcher.hiding, whole, threads) for verdict in part]
    types = [(name, "U8" if kind is str else kind) for name, kind in Verdict.__annotations__.items()]
    return np.array(rows, types).view(np.recarray)


def summarise(verdicts: Verdicts) -> dict[str, Any]:
    """See `held_out`. A protein counts as a member only if its families have others to be found."""
    members, strangers = verdicts[verdicts.known], verdicts[verdicts.kind == "stranger"]
    typical, distant = (members[members.kind == kind] for kind in ("random", "distant"))
    bins = np.minimum(verdicts.confidence * 10, 9).astype(int)
    excess = np.bincount(bins, verdicts.confidence - verdicts.right)
    band = np.searchsorted(_BANDS[1:-1], members.identity, side="right")
    fractions = {
        "accuracy": (members.right.sum(), len(members)),
        "typical_accuracy": (typical.right.sum(), len(typical)),
        "distant_accuracy": (distant.right.sum(), len(distant)),
        "recall": (members.good.sum(), members.wanted.sum()),
        "precision": (members.good.sum(), members.made.sum()),
        "false_assignments": ((strangers.wrong > 0).sum(), len(strangers)),
        "calibration_error": (np.abs(excess).sum(), len(verdicts)),
    }
    return {
        "queries": len(members),
        **{name: _share(*fraction) for name, fraction in fractions.items()},
        "counts": {name: int(count) for name, (_, count) in fractions.items()},
        "by_identity": [
            {
                "band": f"{low}-{high}%",
                "queries": int((band == number).sum()),
                "accuracy": _share(members.right[band == number].sum(), (band == number).sum()),
            }
            for number, (low, high) in enumerate(pairwise(_BANDS))
        ],
    }


def confusion(verdicts: Verdicts, families: list[Family]) -> list[str]:
    """A line for the report, if close relatives often have different labels."""
    close = verdicts[verdicts.known & (verdicts.identity >= _CLOSE) & (verdicts.guess >= 0)]
    confused = close[~close.right]
    if len(confused) <= max(_TOLERABLE_CONFUSION * len(close), 1):
        return []
    counts = Counter(tuple(sorted(pair)) for pair in confused[["truth", "guess"]].tolist())
    worst = ", ".join(f"{families[a].id} and {families[b].id}" for (a, b), _ in counts.most_common(3))
    return [
        f"Some classes cannot be told apart by sequence: {len(confused):,} of {len(close):,} held-out "
        f"proteins with a close neighbour were taken for another class ({worst}). Merge such classes, or "
        "give them a parent in the table of families."
    ]


def _share(part: float, whole: float) -> float | None:
    return round(float(part / whole), 4) if whole else None
