"""Flat pictures of the embedding."""

from typing import Literal, NamedTuple

import numpy as np

from classifier.model import FAMILY, Model
from classifier.predictions import Prediction
from classifier.store import Arrays

_FAMILIES = 4
_MEMBERS = 40
_FEWEST_FOR_TSNE = 50


class Point(NamedTuple):
    x: float
    y: float
    family: str | None
    id: str
    kind: Literal["query", "neighbour", "member"]


def chart_families(model: Model) -> Arrays:
    """Each family's mean vector, and its place on the map of all families."""
    from sklearn.manifold import TSNE

    vectors, family = model.arrays["vectors"], model.arrays["domains"][:, FAMILY]
    owners = np.split(_owners(model)[np.argsort(family, kind="stable")], np.bincount(family).cumsum()[:-1])
    means = np.array([vectors[own].mean(axis=0) for own in owners], np.float32)
    places = _flatten(means)
    if len(means) >= _FEWEST_FOR_TSNE:
        # Mild exaggeration: a strong one needs many more steps to unfold again.
        layout = TSNE(perplexity=10, early_exaggeration=3, max_iter=300, angle=1, init=places, random_state=0)
        places = layout.fit_transform(means / np.maximum(np.linalg.norm(means, axis=1, keepdims=True), 1e-6))
        places = np.clip(
            places, *np.quantile(places, [0.002, 0.998], axis=0)
        )  # A stray would squash the rest.
    return {"family_vectors": means, "family_map": _fit_square(places).astype(np.float32)}


def neighbourhood(model: Model, prediction: Prediction) -> list[Point]:
    """The query and its neighbours, among some members of the nearest families."""
    vectors, domains = model.arrays["vectors"], model.arrays["domains"]
    query = prediction.vector * model.unit
    neighbours = {found.number: found.family.split(";")[0] for found in prediction.neighbours}
    closest = np.argsort(np.linalg.norm(model.arrays["family_vectors"] - query, axis=1))[:_FAMILIES]
    own = [model.family_numbers[family] for family in neighbours.values()]
    members, owners = {}, _owners(model)
    for family in list(dict.fromkeys([*own, *closest.tolist()]))[:_FAMILIES]:
        proteins = owners[domains[:, FAMILY] == family]
        for protein in proteins[:: -(-len(proteins) // _MEMBERS)].tolist():
            members[protein] = model.families[family].id
    shown = {protein: family for protein, family in members.items() if protein not in neighbours} | neighbours
    *places, here = _flatten(np.vstack([vectors[list(shown)], query])).tolist()
    points = [
        Point(x, y, family, model.protein_id(protein), "neighbour" if protein in neighbours else "member")
        for (x, y), (protein, family) in zip(places, shown.items(), strict=True)
    ]
    return [*points, Point(here[0], here[1], None, prediction.row.id, "query")]


def _owners(model: Model) -> np.ndarray:
    """The protein of each domain."""
    counts = np.diff(model.arrays["domain_starts"])
    return np.repeat(np.arange(len(counts)), counts)


def _flatten(vectors: np.ndarray) -> np.ndarray:
    """Onto the two principal axes."""
    centred = np.pad(vectors - vectors.mean(axis=0), ((0, 0), (0, 1)))
    return _fit_square(centred @ np.linalg.eigh(centred.T @ centred)[1][:, :-3:-1])


def _fit_square(places: np.ndarray) -> np.ndarray:
    middle = (places.max(axis=0) + places.min(axis=0)) / 2
    return np.clip(0.5 + (places - middle) / np.maximum(np.ptp(places, axis=0), 1e-6), 0, 1)
