"""The models on offer, and what each of them holds."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_safe

from ratvec_site.catalogue.measures import measures
from ratvec_site.catalogue.models import SWISSPROT, ModelVersion
from ratvec_site.pages import figures
from ratvec_site.pages.views.account import for_the_admitted

PAGE_SIZE = 25


@require_safe
@for_the_admitted
def model_list(request: HttpRequest) -> HttpResponse:
    offered = ModelVersion.objects.filter(retired=False)
    return render(
        request,
        "models/list.html",
        {"versions": offered, "swissprot": offered.filter(name=SWISSPROT).first()},
    )


@require_safe
@for_the_admitted
def model_page(request: HttpRequest, name: str, number: int) -> HttpResponse:
    version = get_object_or_404(ModelVersion, name=name, version=number)
    model = version.open()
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
    context = {
        "version": version,
        "program_version": model.manifest["program_version"],
        "measures": measures(version),
        "search": search,
        "page": page,
        "listed": listed,
        "clans": any(model.families[family].clan for family in page),
        "labelled": list(_with_room(listed)),
        "grid": figures.GRID,
        "all_dots": figures.dots(model.atlas.family_map),
        "found_dots": figures.dots(model.atlas.family_map[found]) if search else "",
    }
    return render(request, "models/page.html", context)


def _with_room(listed: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """The families whose label on the map would cover no earlier one."""
    taken: list[np.ndarray] = []
    for family in listed:
        if not any((abs(family["point"] - point) < (0.25, 0.06)).all() for point in taken):
            taken.append(family["point"])
            yield family
