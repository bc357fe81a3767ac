"""Flat pictures of the embedding."""

from typing import Literal, NamedTuple

import numpy as np

from classifier.model import Model
from classifier.model.atlas import unit_of
from classifier.output.predictions import Prediction

_FAMILIES = 4
_MEMBERS = 40
_FEWEST_FOR_TSNE = 50


class Point(NamedTuple):
    x: float
    y: float
    family: str | None
    id: str
    kind: Literal["query", "neighbour", "member"]


def place_families(means: np.ndarray) -> np.ndarray:
    """Where each family's mean vector lies on the map of all families."""
    from sklearn.manifold import TSNE

    places = _flatten(means)
    if len(means) >= _FEWEST_FOR_TSNE:
        # Mild exaggeration: a strong one needs many more steps to unfold again.
        layout = TSNE(perplexity=10, early_exaggeration=3, max_iter=300, angle=1, init=places, random_state=0)
        places = layout.fit_transform(means / np.maximum(np.linalg.norm(means, axis=1, keepdims=True), 1e-6))
        # A stray would squash the rest.
        places = np.clip(places, *np.quantile(places, [0.002, 0.998], axis=0))
    return _fit_square(places).astype(np.float32)


def neighbourhood(model: Model, prediction: Prediction) -> list[Point]:
    """The query and its neighbours, among some members of the nearest families."""
    vectors, domains = model.atlas.vectors, model.proteins.domains
    query = prediction.vector * unit_of(vectors)
    neighbours = {found.number: next(iter(found.families), None) for found in prediction.neighbours}
    closest = np.argsort(np.linalg.norm(model.atlas.family_vectors - query, axis=1))[:_FAMILIES]
    own = [model.family_numbers[family] for family in neighbours.values() if family]
    members, owners = {}, model.proteins.domains_of(np.arange(model.proteins.size))[0]
    for family in list(dict.fromkeys([*own, *closest.tolist()]))[:_FAMILIES]:
        proteins = owners[domains["family"] == family]
        for protein in proteins[:: len(proteins) // _MEMBERS + 1].tolist():
            members[protein] = model.families[family].id
    shown = {protein: family for protein, family in members.items() if protein not in neighbours} | neighbours
    *places, here = _flatten(np.vstack([vectors[list(shown)], query])).tolist()
    points = [
        Point(x, y, family, model.protein_id(protein), "neighbour" if protein in neighbours else "member")
        for (x, y), (protein, family) in zip(places, shown.items(), strict=True)
    ]
    return [*points, Point(here[0], here[1], None, prediction.row.id, "query")]


def _flatten(vectors: np.ndarray) -> np.ndarray:
    """Onto the two principal axes."""
    centred = np.pad(vectors - vectors.mean(axis=0), ((0, 0), (0, 1)))
    return _fit_square(centred @ np.linalg.eigh(centred.T @ centred)[1][:, :-3:-1])


def _fit_square(places: np.ndarray) -> np.ndarray:
    middle = (places.max(axis=0) + places.min(axis=0)) / 2
    return np.clip(0.5 + (places - middle) / np.maximum(np.ptp(places, axis=0), 1e-6), 0, 1)
