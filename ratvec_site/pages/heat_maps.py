"""The geometry of the comparison's two figures, in pixels, so that they can be saved as they are."""

from collections.abc import Callable, Iterator
from itertools import groupby
from typing import Any

import numpy as np
from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe
from django.utils.text import Truncator

from classifier.output.comparison import Tree
from ratvec_site.jobs.table import Term, about, label

# A saved figure has no style sheet, so its marks carry their colours. figures.css has those for the dark.
SHADES = "#eef2f3", "#9ed5d0", "#54b0ac", "#1c8489", "#0a555f", "#f0b84f"
SHADE_FLOORS = 1, 2, 4, 10  # Proteins.
NEAR_MISS = -1  # The last shade.
LEGEND = {0: "none", 1: "1", 2: "2\N{EN DASH}3", 3: "4\N{EN DASH}9", 4: "10+", NEAR_MISS: "near miss"}
LETTER = 8  # A generous width of one, in pixels.
LONGEST_NAME, LONGEST_DESCRIPTION = 28, 64
ROW, TREE = 20, 72
OVERVIEW_WIDTH, OVERVIEW_COLUMNS, OVERVIEW_ROWS, NAMED_ROWS = 1100, 450, 80, 40

Context = dict[str, Any]


def overview(
    present: np.ndarray, near: np.ndarray, names: list[str], letters: list[str], tree: Tree, core: int
) -> Context:
    """Every family, left to right, in every sample. Where they are many, a mark is the mean of several."""
    named = len(names) <= NAMED_ROWS
    height = ROW * min(len(names), NAMED_ROWS if named else 24)
    pitch = height / len(names)
    left = TREE + 16 + (_room(names) if named else 0)
    width = OVERVIEW_WIDTH - left
    shares, missed = (_binned(_binned(each, OVERVIEW_COLUMNS).T, OVERVIEW_ROWS) for each in (present, near))
    shades = np.ceil(shares * 3).astype(int)
    shades[(missed > 0) & (missed >= 1 - shares - missed) & (shares < 1)] = NEAR_MISS
    return {
        "width": OVERVIEW_WIDTH,
        "height": height + 52,
        "left": left,
        "map": {"width": width, "height": height, "columns": shades.shape[1], "rows": shades.shape[0]},
        "paths": [
            {"shade": shade, "fill": SHADES[shade], "d": _runs(shades == shade)}
            for shade in (1, 2, 3, NEAR_MISS)
        ],
        "tree": _branches(tree, pitch, sideways=True),
        "rows": [
            {"name": name, "label": named and _short(name), "group": letter, "y": round(pitch * row, 2)}
            for row, (name, letter) in enumerate(zip(names, letters, strict=True))
            if named or letter
        ],
        "pitch": round(pitch, 2),
        "core": core,
        "others": len(present) - core,
        "border": round(left + width * core / max(len(present), 1), 1),
    }


def detailed(
    families: list[Term],
    names: list[str],
    letters: list[str],
    proteins: np.ndarray,
    near: np.ndarray,
    tree: Tree | None,
    address: Callable[..., str] | None,
) -> Context:
    """A labelled cell for each family and sample. `address` gives the filtered table's, for links."""
    pitch = 36 if len(names) <= 6 else 24
    left = _room(list(map(label, families))) + 8
    right = left + pitch * len(names)
    top = (TREE if tree else 0) + _room(names) + 18
    notes = [_short(about(family), LONGEST_DESCRIPTION) for family in families]
    rows = zip(families, notes, proteins.tolist(), near.tolist(), strict=True)
    return {
        "width": max(right + 10 + LETTER * max(map(len, notes), default=0), 560),
        "height": top + ROW * len(families) + 48,
        "left": left,
        "notes": right - left + 10,
        "top": top,
        "bottom": top + ROW * len(families),
        "pitch": pitch,
        "tree": tree and _branches(tree, pitch, sideways=False),
        "columns": [
            {"name": name, "label": _short(name), "group": letter, "x": x, "middle": x + pitch // 2}
            for x, name, letter in zip(range(left, right, pitch), names, letters, strict=True)
        ],
        "rows": [
            {
                "family": family,
                "label": _short(label(family)),
                "note": note,
                "y": top + ROW * row,
                "address": address and address(family=family.id),
                "cells": _cells(family, zip(names, counts, misses, strict=True), pitch, address),
            }
            for row, (family, note, counts, misses) in enumerate(rows)
        ],
        "legend": [
            (shade, SHADES[shade], words, 58 * place) for place, (shade, words) in enumerate(LEGEND.items())
        ],
    }


def _cells(
    family: Term, cells: Iterator[tuple[str, int, int]], pitch: int, address: Callable[..., str] | None
) -> SafeString:
    """Written here, since a template takes a second over a page's two thousand cells."""
    marks = []
    for column, (sample, count, misses) in enumerate(cells):
        x, shade = pitch * column, sum(count >= floor for floor in SHADE_FLOORS)
        text, words = str(count or ""), f"{count:,} protein{'' if count == 1 else 's'}"
        filters = {"family": family.id, "sample": sample}
        if misses and not count:
            shade, text, words = NEAR_MISS, "?", "a near miss"
            filters = {"near_miss": family.id, "sample": sample}
        mark = (
            f"<title>{escape(label(family))} in {escape(sample)}: {words}</title>"
            f'<rect x="{x}" width="{pitch - 1}" height="{ROW - 1}" rx="2" fill="{SHADES[shade]}"/>'
        )
        if text:
            ink = "#fff" if shade > 2 else "#14232a"
            mark += f'<text x="{x + pitch // 2}" y="13.5" fill="{ink}">{text}</text>'
        link = f'<a href="{escape(address(**filters))}">{mark}</a>' if text and address else mark
        marks.append(f'<g class="shade{shade}">{link}</g>')
    return mark_safe("".join(marks))


def _short(text: str, longest: int = LONGEST_NAME) -> str:
    return text if len(text) <= longest else Truncator(text).chars(longest)


def _room(names: list[str]) -> int:
    return LETTER * min(max(map(len, names), default=0), LONGEST_NAME) + 10


def _binned(matrix: np.ndarray, most: int) -> np.ndarray:
    """The means of at most so many runs of rows."""
    if len(matrix) <= most:
        return matrix.astype(np.float32)
    cuts = np.linspace(0, len(matrix), most + 1).astype(int)
    return np.add.reduceat(matrix, cuts[:-1], dtype=np.float32) / np.diff(cuts)[:, None]


def _runs(marked: np.ndarray) -> str:
    """One SVG path of all marked cells, each a unit square."""
    strokes = []
    for y, row in enumerate(marked.tolist()):
        x = 0
        for filled, run in groupby(row):
            length = len(list(run))
            if filled:
                strokes.append(f"M{x} {y}h{length}v1h-{length}z")
            x += length
    return "".join(strokes)


def _branches(tree: Tree, pitch: float, sideways: bool) -> str:
    """One SVG path of the dendrogram, with its root at 0 and its leaves `TREE` away."""
    tallest = tree.joins[:, 2].max(initial=0) or 1
    nodes = [((place + 0.5) * pitch, TREE - 4.0) for place in np.argsort(tree.leaves).tolist()]
    along, across = "VH" if sideways else "HV"
    strokes = []
    for first, second, distance, _ in tree.joins.tolist():
        (a, from_a), (b, from_b) = nodes[int(first)], nodes[int(second)]
        # Or two species would flatten their strains.
        level = 2 + (TREE - 8) * (1 - (distance / tallest) ** 0.5)
        nodes.append(((a + b) / 2, level))
        x, y = (from_a, a) if sideways else (a, from_a)
        strokes.append(f"M{x:.1f} {y:.1f}{across}{level:.1f}{along}{b:.1f}{across}{from_b:.1f}")
    return "".join(strokes)
