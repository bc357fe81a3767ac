"""What the page of one protein shows, worked out from its stored prediction."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from classifier.model import Model
from classifier.output.maps import Point, neighbourhood
from classifier.output.predictions import Neighbour, Prediction, Region
from ratvec_site.jobs.table import label
from ratvec_site.pages import alignment, figures, verdict
from ratvec_site.pages.figures import Palette
from ratvec_site.pages.verdict import family

COLUMNS_AT_ONCE = 12_000  # Past this many, further alignments are a click away.
PROFILES_AT_ONCE = 12  # Titin has hundreds.
LANE_HEIGHT = 36
SHOWN_APART = ("product", "gene", "organism", "go")  # Of a neighbour's annotations.

Context = dict[str, Any]


def describe(model: Model, prediction: Prediction, region: str, opened: str) -> Context:
    """`region` picks whose neighbours are listed, and `opened` whose alignment shows. Both count from 1."""
    row, regions = prediction.row, prediction.regions
    if prediction.record.skipped:
        return {"row": row, "record": prediction.record}
    chosen = next((each for number, each in enumerate(regions, 1) if str(number) == region), None)
    called = [each.id for each in prediction.answer.families]
    near = [family for neighbour in prediction.neighbours for family in neighbour.families]
    points = neighbourhood(model, prediction) if prediction.vector.any() and (called or near) else []
    mapped = [point.family for point in points if point.family]
    palette = Palette(
        [*called, *(each.family for each in regions), *(f for f in near if f in mapped), *mapped]
    )
    lanes = figures.lanes(regions)
    profiled = [each for each in ([chosen] if chosen else regions) if each.profile]
    return {
        "row": row,
        "record": prediction.record,
        **verdict.describe(model, prediction, palette),
        "regions": [
            {
                "region": each,
                "family": family(model, each.family),
                "colour": palette(each.family),
                "span": figures.span(each.start, each.end, row.length),
                "room": figures.room_for(
                    label(family(model, each.family)), (each.end - each.start + 1) / row.length
                ),
                "y": lane * LANE_HEIGHT,
                "chosen": each is chosen,
            }
            for each, lane in zip(regions, lanes, strict=True)
        ],
        "approximate": any(each.approximate for each in regions),
        "axis_y": (max(lanes, default=0) + 1) * LANE_HEIGHT + 6,
        "ticks": figures.ticks(row.length),
        "chosen": chosen,
        "chosen_family": chosen and family(model, chosen.family),
        "any_weak": any(each.evalue >= 1 for each in (chosen or prediction).neighbours),
        "neighbours": list(
            _neighbours(model, prediction, (chosen or prediction).neighbours, palette, opened)
        ),
        "profiles": [_profile(model, prediction, each, palette) for each in profiled[:PROFILES_AT_ONCE]],
        "more_profiles": len(profiled[PROFILES_AT_ONCE:]),
        "map": _map(model, points, palette) if len(points) > 1 else None,
        "stretches": [
            (letters, id and palette(id))
            for letters, id in figures.stretches(prediction.record.sequence, regions)
        ],
    }


def _neighbours(
    model: Model, prediction: Prediction, neighbours: list[Neighbour], palette: Palette, opened: str
) -> Iterator[Context]:
    columns = 0
    for rank, neighbour in enumerate(neighbours, 1):
        columns += neighbour.columns
        protein = model.protein(neighbour.number)
        shown = str(rank) == opened or columns <= COLUMNS_AT_ONCE
        yield {
            "hit": neighbour,
            "length": len(protein.sequence),
            "notes": dict(protein.annotations),
            "further": [(name, value) for name, value in protein.annotations if name not in SHOWN_APART],
            "families": [family(model, id) for id in protein.families],
            "colour": palette(*protein.families),
            "span": figures.span(neighbour.query_start, neighbour.query_end, prediction.row.length),
            "alignment": shown and alignment.render(prediction.record.sequence, protein.sequence, neighbour),
            "open": str(rank) == (opened or "1"),
        }


def _profile(model: Model, prediction: Prediction, region: Region, palette: Palette) -> Context:
    match = region.profile
    assert match
    return {
        "region": region,
        "family": family(model, region.family),
        "covered": (match.end - match.start + 1) / len(match.consensus),
        "colour": palette(region.family),
        "span": figures.span(match.query_start, match.query_end, prediction.row.length),
        "alignment": alignment.render(prediction.record.sequence, match.consensus.upper(), match),
        "open": not region.neighbours,  # It is all the evidence that there is.
    }


def _map(model: Model, points: list[Point], palette: Palette) -> Context:
    marks: Context = defaultdict(list)
    for point in points:
        x, y = figures.place(point.x, point.y)
        marks[point.kind].append({"x": x, "y": y, "point": point, "colour": palette(point.family)})
    families = dict.fromkeys(point.family for point in points if point.family and point.kind != "query")
    legend = [{"family": family(model, id), "colour": palette(id)} for id in families]
    query = next(point for point in points if point.kind == "query")
    label = {
        "label_below": query.y < 0.1,
        "anchor": "start" if query.x < 0.1 else "end" if query.x > 0.9 else "middle",
    }
    return {**marks, **label, "query": marks["query"][0], "legend": legend}
