"""The figures that a model carries about itself, from proteins that it was not shown.

`held_out` has each figure's value (None where nothing could be tested), under `counts` how many cases it
is of, and `by_identity`, whose bands divide the `queries` of `accuracy`. Format 1 has no `counts`.
"""

from math import sqrt
from typing import Any, NamedTuple

from classifier.core.checks import require

_Z = 1.96  # For 95%.


class Figure(NamedTuple):
    title: str
    meaning: str
    of: str  # What its count counts.
    higher_is_better: bool = True
    is_share: bool = True


FIGURES = {
    "accuracy": Figure("Accuracy", "The nearest family is right", "held-out proteins"),
    "typical_accuracy": Figure(
        "Accuracy, typical proteins", "The nearest family is right", "proteins held out at random"
    ),
    "distant_accuracy": Figure(
        "Accuracy, distant proteins",
        "The nearest family is right",
        "proteins held out with their close relatives",
    ),
    "recall": Figure("Recall", "Assigned, and rightly", "families of held-out proteins"),
    "precision": Figure("Precision", "Right, among those assigned", "assignments"),
    "false_assignments": Figure(
        "False assignments", "Assigned a wrong family", "proteins whose own family was hidden", False
    ),
    "calibration_error": Figure(
        "Calibration error", "Mean gap between confidence and outcome", "proteins", False, False
    ),
}


UNMEASURED: dict[str, Any] = {
    "queries": 0,
    **dict.fromkeys(FIGURES),
    "counts": dict.fromkeys(FIGURES, 0),
    "by_identity": [],
}


def interval(share: float, count: int) -> tuple[float, float]:
    """Wilson's 95% interval."""
    middle = (share * count + _Z**2 / 2) / (count + _Z**2)
    half = _Z * sqrt(share * (1 - share) * count + _Z**2 / 4) / (count + _Z**2)
    return max(middle - half, 0.0), min(middle + half, 1.0)


def check_held_out(held_out: dict[str, Any]) -> None:
    bands, passed_on = held_out["by_identity"], held_out.get("functions", {}).values()
    shares = [held_out.get(name) for name in FIGURES] + [band["accuracy"] for band in bands]
    shares += [share for each in passed_on for share in (each["closeness"] + 0, each["precision"])]
    require(all(share is None or 0 <= share <= 1 for share in shares), "held-out figures")
    counts = [held_out["queries"], *held_out.get("counts", {}).values()]
    counts += [band["queries"] for band in bands] + [each["count"] for each in passed_on]
    require(all(isinstance(count, int) and 0 <= count < 2**31 for count in counts), "held-out figures")
    require(
        "accuracy" in held_out and all(isinstance(band["band"], str) for band in bands), "held-out figures"
    )
