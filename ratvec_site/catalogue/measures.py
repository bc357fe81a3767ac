"""A model's held-out figures, named and explained for pages and the admin."""

from collections.abc import Callable
from typing import NamedTuple

from ratvec_site.catalogue.models import ModelVersion

MEANINGS = {
    "accuracy": "The nearest family is right",
    "recall": "Assigned, and rightly",
    "precision": "Right, among those assigned",
    "false_assignments": "Assigned though their family is absent",
    "calibration_error": "Mean gap between confidence and outcome",
}
LOWER_IS_BETTER = ("false_assignments", "calibration_error")


class Line(NamedTuple):
    name: str
    values: list[float | None]
    best: float | None  # None where nothing differs.


class Measure(NamedTuple):
    name: str
    meaning: str
    value: float | None


def measures(version: ModelVersion) -> list[Measure]:
    return [
        Measure(key.replace("_", " ").capitalize(), meaning, version.held_out.get(key))
        for key, meaning in MEANINGS.items()
    ]


def compare(versions: list[ModelVersion]) -> list[Line]:
    """A line for each figure and identity band, with a value for each version."""
    lines = [
        _line(same[0].name, [measure.value for measure in same], min if key in LOWER_IS_BETTER else max)
        for key, same in zip(MEANINGS, zip(*map(measures, versions), strict=True), strict=False)
    ]
    bands = [{each["band"]: each["accuracy"] for each in v.held_out.get("by_identity", [])} for v in versions]
    for band in dict.fromkeys(band for each in bands for band in each):
        lines.append(_line(f"Accuracy at {band} identity", [each.get(band) for each in bands], max))
    return lines


def _line(name: str, values: list[float | None], choose: Callable[[set[float]], float]) -> Line:
    known = {value for value in values if value is not None}
    return Line(name, values, choose(known) if len(known) > 1 else None)
