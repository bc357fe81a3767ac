"""The answer for one protein, as its page words it."""

from typing import Any

from classifier.core.options import Options
from classifier.core.references import Family
from classifier.model import Model
from classifier.output import functions
from classifier.output.predictions import Prediction
from ratvec_site.catalogue.measures import precisions
from ratvec_site.jobs.table.layout import PERHAPS
from ratvec_site.pages.figures import Palette

KINDS = {"product": "Product", "ec": "EC", "interpro": "InterPro", "go": "GO"}  # The most telling first.


def describe(model: Model, prediction: Prediction, palette: Palette) -> dict[str, Any]:
    row, answer = prediction.row, prediction.answer
    above = {each.id: ancestors(model, each) for each, _ in answer.contenders}
    called = [
        {
            "family": each,
            "colour": palette(each.id),
            "confidence": confidence,
            "sisters": [contender for contender in answer.contenders if each.id in above[contender[0].id]],
        }
        for each, confidence in zip(answer.families, answer.confidences, strict=True)
    ]
    assigned = {each.id for each in answer.families}
    neighbour = next((each for each in prediction.neighbours if each.id == row.neighbour), None)
    return {
        "called": called,
        "near_misses": [
            (each, confidence)
            for each, confidence in answer.contenders
            if confidence >= PERHAPS and not assigned & above[each.id]
        ],
        "other_clans": [clan for clan in answer.clans if all(clan != f.clan for f in answer.families)],
        "nearest": answer.nearest,
        "neighbour": neighbour
        and {
            "families": [family(model, id) for id in neighbour.families],
            "notes": dict(model.annotations(neighbour.number)),
        },
        **_functions(model, prediction),
        "by_profile": any(region.profile for region in prediction.regions),
    }


def conditions(options: Options) -> list[str]:
    """The user's own, which may be why a likely family is not assigned."""
    percents = {
        "confidence": options.min_confidence and 100 * options.min_confidence,
        "identity": options.min_identity,
        "coverage": options.min_coverage,
    }
    return [f"{percent:g}% {name}" for name, percent in percents.items() if percent]


def _functions(model: Model, prediction: Prediction) -> dict[str, Any]:
    statements = functions.sources(model, prediction)
    passed_on = {each.kind for each in statements if each.from_neighbour}
    return {
        "functions": [
            {"statement": each, "title": title, "family": family(model, each.source)}
            for kind, title in KINDS.items()
            for each in statements
            if each.kind == kind
        ],
        "precisions": [
            (KINDS[kind], measure.value)
            for kind, measure in precisions(model.manifest["held_out"]).items()
            if kind in passed_on
        ],
    }


def family(model: Model, id: str) -> Family:
    return model.families[model.family_numbers[id]] if id in model.family_numbers else Family(id)


def ancestors(model: Model, member: Family) -> set[str]:
    found: set[str] = set()
    while member.parent and member.parent not in found:
        found.add(member.parent)
        member = family(model, member.parent)
    return found
