"""The geometry of the figures. Positions are percentages, so a figure stretches and its text does not."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from classifier.output.predictions import Region

COLOURS = 12  # The `colour-*` classes of figures.css.
GRID = 240  # Cells along each side of the family map; families in one cell share a dot.
_FIGURE_WIDTHS = {290: "", 570: "wide-only", 1050: "widest-only"}  # Pixels, at base.css's breakpoints.


class Span(NamedTuple):
    x: str
    width: str


class Palette:
    """A colour for each family on a page, in order of importance. They repeat after twelve."""

    def __init__(self, families: Iterable[str]) -> None:
        self._colours = {family: str(rank % COLOURS) for rank, family in enumerate(dict.fromkeys(families))}

    def __call__(self, *families: str | None) -> str:
        """The colour of the most important of these families."""
        return next((colour for family, colour in self._colours.items() if family in families), "none")


def percent(share: float) -> str:
    return f"{100 * share:.2f}%"


def span(start: int, end: int, length: int) -> Span:
    """Where residues `start` to `end` lie along a protein, wide enough to be seen."""
    return Span(percent((start - 1) / length), percent(max((end - start + 1) / length, 0.002)))


def room_for(label: str, share: float) -> str:
    """The class that shows a label only on screens where so much of a figure's width holds all of it."""
    needed = (7.5 * len(label) + 14) / share
    return next((name for width, name in _FIGURE_WIDTHS.items() if needed <= width), "unshown")


def ticks(length: int) -> list[tuple[int, str]]:
    """Round residue numbers along a protein, few enough for a phone, and clear of both ends."""
    unit = 10 ** math.floor(math.log10(max(length / 6, 1)))
    step = next(unit * factor for factor in (1, 2, 5, 10) if length <= 6 * unit * factor)
    return [(at, percent(at / length)) for at in range(step, int(length * 0.86) + 1, step)]


def lanes(regions: Sequence[Region]) -> list[int]:
    """A lane for each region, so that none hides another. Slight overlaps share a lane."""
    ends: list[int] = []
    chosen = []
    for region in regions:
        slack = (region.end - region.start) // 5
        lane = next((lane for lane, end in enumerate(ends) if end <= region.start + slack), len(ends))
        ends[lane : lane + 1] = [region.end]
        chosen.append(lane)
    return chosen


def stretches(sequence: str, regions: Sequence[Region]) -> Iterator[tuple[str, str | None]]:
    """The sequence in pieces, each with the family that lies there."""
    done = 0
    for region in regions:
        start = max(done, region.start - 1)
        if region.end > start:
            yield sequence[done:start], None
            yield sequence[start : region.end], region.family
            done = region.end
    yield sequence[done:], None


def place(x: float, y: float) -> tuple[str, str]:
    """A point of the unit square, inside a map's margin."""
    return percent(0.06 + 0.88 * x), percent(0.06 + 0.88 * y)


def dots(points: np.ndarray) -> str:
    """One SVG path for any number of points of the unit square, in a view box of `GRID` a side."""
    cells = np.rint(np.nan_to_num(points).clip(0, 1) * GRID).astype(int)
    return "".join(
        f"M{cell // (GRID + 1)} {cell % (GRID + 1)}h0" for cell in np.unique(cells @ [GRID + 1, 1]).tolist()
    )
