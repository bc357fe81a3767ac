"""The figures that a model carries about itself, from proteins that it was not shown."""

from typing import Any, NamedTuple

from classifier.core.checks import require


class Figure(NamedTuple):
    title: str
    meaning: str
    higher_is_better: bool = True


FIGURES = {
    "accuracy": Figure("Accuracy", "The nearest family is right"),
    "recall": Figure("Recall", "Assigned, and rightly"),
    "precision": Figure("Precision", "Right, among those assigned"),
    "false_assignments": Figure("False assignments", "Assigned though their family is absent", False),
    "calibration_error": Figure("Calibration error", "Mean gap between confidence and outcome", False),
}


def check_held_out(held_out: dict[str, Any]) -> None:
    shares = [held_out[name] for name in FIGURES] + [band["accuracy"] for band in held_out["by_identity"]]
    require(all(share is None or 0 <= share <= 1 for share in shares), "held-out figures")
    require(held_out["queries"] >= 0, "held-out figures")
