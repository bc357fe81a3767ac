"""A model's held-out figures, each with what it is of, for pages and the admin."""

from collections.abc import Sequence
from typing import NamedTuple

from classifier.model.held_out import FIGURES, Figure, interval
from ratvec_site.catalogue.models import ModelVersion

FUNCTIONS = {"product": "products", "go": "GO terms", "ec": "EC numbers"}
_FEWEST_CASES = 20  # A share of fewer says nothing.


class Measure(NamedTuple):
    figure: Figure
    value: float
    cases: int  # How many it is of. The first release did not say, for most of its figures.

    def __str__(self) -> str:
        return f"{self.value:.1%} of {self.cases:,}" if self.cases else f"{self.value:.1%}"

    @property
    def interval(self) -> tuple[float, float] | None:
        return interval(self.value, self.cases) if self.cases and self.figure.is_share else None

    def beats(self, other: "Measure") -> bool:
        """By more than chance."""
        if not (own := self.interval) or not (others := other.interval):
            return False
        return own[0] > others[1] if self.figure.higher_is_better else own[1] < others[0]


class Line(NamedTuple):
    figure: Figure
    measures: list[Measure | None]
    best: Measure | None


def measures(version: ModelVersion) -> dict[str, Measure]:
    """Those that could be measured."""
    held_out = version.held_out
    figures, values, counts = dict(FIGURES), dict(held_out), dict(held_out.get("counts", {}))
    if "counts" not in held_out:  # The first release measured typical proteins, but its bands all.
        values["typical_accuracy"], values["accuracy"] = held_out.get("accuracy"), None
        for name in ("recall", "precision"):
            figures[name] = figures[name]._replace(of=FIGURES["typical_accuracy"].of)
        if cases := sum(band.cases for band in bands(version).values()):
            right = sum(band.value * band.cases for band in bands(version).values())
            values["accuracy"], counts["accuracy"] = right / cases, cases
    return {
        name: Measure(figure, values[name], counts.get(name, 0))
        for name, figure in figures.items()
        if values.get(name) is not None
    } | precisions(held_out)


def precisions(held_out: dict) -> dict[str, Measure]:
    """How often what a neighbour passes on is right."""
    learnt = held_out.get("functions", {})
    return {
        kind: Measure(
            Figure(
                f"Precision of {plural}",
                f"Taken from a neighbour with at least {each['closeness']:.0%} of its residues the same",
                f"{plural} passed on to held-out proteins",
            ),
            each["precision"],
            each["count"],
        )
        for kind, plural in FUNCTIONS.items()
        if (each := learnt.get(kind)) and each["count"] >= _FEWEST_CASES
    }


def bands(version: ModelVersion) -> dict[str, Measure]:
    """The accuracy by identity to the nearest labelled protein."""
    return {
        each["band"]: Measure(figure, each["accuracy"], each["queries"])
        for each in version.held_out.get("by_identity", [])
        for figure in [FIGURES["accuracy"]._replace(title=f"Accuracy at {each['band']} identity")]
        if each["accuracy"] is not None
    }


def compare(versions: Sequence[ModelVersion]) -> list[Line]:
    """A line for each figure and identity band, with a measure for each version."""
    columns = [measures(version) | bands(version) for version in versions]
    names = dict.fromkeys([*FIGURES, *FUNCTIONS, *sorted(name for column in columns for name in column)])
    lines = ([column.get(name) for column in columns] for name in names)
    return [_line(line, known) for line in lines if (known := list(filter(None, line)))]


def _line(line: list[Measure | None], known: list[Measure]) -> Line:
    winners = (one for one in known if all(one is other or one.beats(other) for other in known))
    return Line(known[0].figure, line, next(winners, None) if len(known) > 1 else None)
