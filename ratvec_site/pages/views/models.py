"""The models on offer, and what each of them holds."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_safe

from classifier.errors import ModelError
from classifier.model import Model
from ratvec_site.catalogue import upkeep
from ratvec_site.catalogue.measures import bands, measures
from ratvec_site.catalogue.models import Kind, ModelVersion
from ratvec_site.pages import figures
from ratvec_site.pages.views.account import for_the_admitted

PAGE_SIZE = 25
LABEL_WIDTH, LABEL_HEIGHT = 0.45, 0.06  # Shares of the map on a phone.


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
    for word in set(search.casefold().split()):
        found = [family for family in found if word in " ".join(model.families[family][:4]).casefold()]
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
        "clans": any(model.families[family].clan for family in page),
        "parents": any(model.families[family].parent for family in page),
        "labelled": list(_with_room(listed)),
        "grid": figures.GRID,
        "all_dots": figures.dots(model.atlas.family_map),
        "found_dots": figures.dots(model.atlas.family_map[found]) if search else "",
    }


def _with_room(listed: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """The families whose label would cover no earlier one, even on a phone. A label runs inwards."""
    taken: list[np.ndarray] = []
    for family in listed:
        x, y = family["point"]
        middle = np.array([x + (LABEL_WIDTH if x < 0.5 else -LABEL_WIDTH) / 2, y])
        if not any((abs(middle - other) < (LABEL_WIDTH, LABEL_HEIGHT)).all() for other in taken):
            taken.append(middle)
            yield family | {"anchor": "start" if x < 0.5 else "end"}
