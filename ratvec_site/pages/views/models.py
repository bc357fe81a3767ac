"""The models on offer, and what each of them holds."""

from typing import Any

import numpy as np
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.text import Truncator
from django.views.decorators.http import require_safe

from classifier.errors import ModelError
from classifier.model import Model
from ratvec_site.catalogue import upkeep
from ratvec_site.catalogue.measures import bands, measures
from ratvec_site.catalogue.models import Kind, ModelVersion
from ratvec_site.jobs.table.query import containing
from ratvec_site.pages import figures
from ratvec_site.pages.views.guards import for_the_admitted

PAGE_SIZE = 25
LABEL_LETTERS, LABEL_HEIGHT = 16, 0.05
PHONE_LETTER, WIDE_LETTER = 0.032, 0.015  # As shares of the map, at its narrowest in each layout.


@require_safe
@for_the_admitted
def model_list(request: HttpRequest) -> HttpResponse:
    offered = list(ModelVersion.objects.filter(retired=False))
    context = {
        "versions": [(version, measures(version).get("accuracy")) for version in offered],
        "complete": next((version for version in offered if version.kind == Kind.PFAM), None),
        "build": upkeep.awaited_build(),
    }
    return render(request, "models/list.html", context)


@require_safe
@for_the_admitted
def model_page(request: HttpRequest, name: str, number: int) -> HttpResponse:
    if not name.isprintable():  # PostgreSQL fails on a NUL.
        raise Http404
    version = get_object_or_404(ModelVersion, name=name, version=number)
    context = {
        "version": version,
        "measures": measures(version).values(),
        "bands": bands(version),
        "build": upkeep.awaited_build(version),
    }
    try:
        context |= _families(request, version.open())
    except ModelError as error:
        context["damage"] = str(error)
    return render(request, "models/page.html", context)


def _families(request: HttpRequest, model: Model) -> dict[str, Any]:
    search = request.GET.get("search", "").strip()
    found = np.argsort(-model.atlas.family_sizes.astype(np.int64), kind="stable").tolist()
    if search:
        texts = [" ".join(model.families[family][:4]).casefold() for family in found]
        found = [found[place] for place in containing(texts, search)]
    page = Paginator(found, PAGE_SIZE).get_page(request.GET.get("page"))
    listed = [
        {
            "family": model.families[family],
            "size": int(model.atlas.family_sizes[family]),
            "point": model.atlas.family_map[family],
            "place": figures.place(*model.atlas.family_map[family]),
        }
        for family in page
    ]
    return {
        "program_version": model.manifest["program_version"],
        "search": search,
        "page": page,
        "listed": listed,
        "described": any(model.families[family].description for family in page),
        "clans": any(model.families[family].clan for family in page),
        "parents": any(model.families[family].parent for family in page),
        "labelled": _labels(listed),
        "grid": figures.GRID,
        "all_dots": figures.dots(model.atlas.family_map),
        "found_dots": figures.dots(model.atlas.family_map[found]) if search else "",
    }


def _labels(listed: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Those that cover no earlier one on a phone, then those that fit a wider map. Each runs inwards."""

    def span(label: dict[str, Any], letter: float) -> list[float]:
        x, width = label["point"][0], letter * len(label["label"])
        return sorted([x, x + width if x < 0.5 else x - width])

    def clear(one: dict[str, Any], other: dict[str, Any], letter: float) -> bool:
        (start, end), (other_start, other_end) = span(one, letter), span(other, letter)
        apart = abs(one["point"][1] - other["point"][1]) > LABEL_HEIGHT
        return apart or end < other_start or other_end < start

    labels: list[dict[str, Any]] = []
    for letter in (PHONE_LETTER, WIDE_LETTER):
        for each in listed:
            id, name = each["family"][:2]
            label = each | {
                "label": Truncator(name if name and " " not in name else id).chars(LABEL_LETTERS),
                "anchor": "start" if each["point"][0] < 0.5 else "end",
                "wide_only": letter == WIDE_LETTER,
            }
            if all(clear(label, other, letter) for other in labels):
                labels.append(label)
    return labels
