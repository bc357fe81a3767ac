"""A model's own figures, from trials that its confidence was not fitted to."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from classifier.core.options import Options
from classifier.core.sequences import Sequences
from classifier.methods.interface import Searcher
from classifier.methods.trials import Trial, run_trials
from classifier.model.proteins import Proteins

Verdicts = Any  # A record array with the fields of Verdict.

_BANDS = (0, 30, 40, 50, 70, 90, 100)


class Verdict(NamedTuple):
    kind: str
    known: bool  # Its families have other members.
    right: bool  # The nearest family.
    confidence: float
    identity: float
    distance: float
    wanted: int
    made: int
    good: int


def judge(searcher: Searcher, proteins: Proteins, trials: list[Trial], threads: int | None) -> Verdicts:
    def verdicts(view: Searcher, trial: Trial) -> list[Verdict]:
        outcome = view.search(Sequences.of(trial.sequences), Options(neighbours=1))
        visible = set(
            proteins.domains["family"][proteins.domains_of(np.flatnonzero(~trial.hidden))[1]].tolist()
        )
        found = []
        for record, (sequence, truth) in enumerate(zip(trial.sequences, trial.families, strict=True)):
            calls, hits = (table[table["record"] == record] for table in (outcome.calls, outcome.hits))
            made = set(calls["family"][calls["assigned"]].tolist())
            nearest = False, 0.0, 0.0, np.inf
            if len(calls):
                # A short alignment's identity says little, so at least half the protein counts.
                identity = 100 * hits["matches"][0] / max(hits["pairs"][0], len(sequence) / 2)
                nearest = calls["family"][0] in truth, calls["confidence"][0], identity, hits["distance"][0]
            known = bool(truth) and truth <= visible
            found.append(Verdict(trial.kind, known, *nearest, len(truth), len(made), len(made & truth)))
        return found

    rows = [verdict for part in run_trials(verdicts, searcher.hiding, trials, threads) for verdict in part]
    types = [(name, "U8" if kind is str else kind) for name, kind in Verdict.__annotations__.items()]
    return np.array(rows, types).view(np.recarray)


def summarise(verdicts: Verdicts) -> dict[str, Any]:
    """See `held_out`. A protein counts as a member only if its families have others to be found."""
    members = verdicts[np.isin(verdicts.kind, ["random", "distant"]) & verdicts.known]
    typical, distant = (members[members.kind == kind] for kind in ("random", "distant"))
    strangers = verdicts[verdicts.kind == "stranger"]
    whole = verdicts[np.isin(verdicts.kind, ["random", "distant", "stranger"])]
    excess = np.bincount(np.minimum(whole.confidence * 10, 9).astype(int), whole.confidence - whole.right)
    band = np.searchsorted(_BANDS[1:-1], members.identity, side="right")
    fractions = {
        "accuracy": (members.right.sum(), len(members)),
        "typical_accuracy": (typical.right.sum(), len(typical)),
        "distant_accuracy": (distant.right.sum(), len(distant)),
        "recall": (members.good.sum(), members.wanted.sum()),
        "precision": (members.good.sum(), members.made.sum()),
        "false_assignments": ((strangers.made > 0).sum(), len(strangers)),
        "calibration_error": (np.abs(excess).sum(), len(whole)),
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


def _share(part: float, whole: float) -> float | None:
    return round(float(part / whole), 4) if whole else None
