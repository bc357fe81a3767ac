"""A model's held-out figures, named and explained for pages and the admin."""

from collections.abc import Callable
from typing import NamedTuple

from classifier.model.held_out import FIGURES
from ratvec_site.catalogue.models import ModelVersion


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
        Measure(figure.title, figure.meaning, version.held_out.get(key)) for key, figure in FIGURES.items()
    ]


def compare(versions: list[ModelVersion]) -> list[Line]:
    """A line for each figure and identity band, with a value for each version."""
    lines = [
        _line(same[0].name, [measure.value for measure in same], max if figure.higher_is_better else min)
        for figure, same in zip(FIGURES.values(), zip(*map(measures, versions), strict=True), strict=False)
    ]
    bands = [{each["band"]: each["accuracy"] for each in v.held_out.get("by_identity", [])} for v in versions]
    for band in dict.fromkeys(band for each in bands for band in each):
        lines.append(_line(f"Accuracy at {band} identity", [each.get(band) for each in bands], max))
    return lines


def _line(name: str, values: list[float | None], choose: Callable[[set[float]], float]) -> Line:
    known = {value for value in values if value is not None}
    return Line(name, values, choose(known) if len(known) > 1 else None)
