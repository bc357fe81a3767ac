"""Flat pictures of the embedding."""

from typing import Literal, NamedTuple

import numpy as np

from classifier.model import Model
from classifier.model.atlas import unit_of
from classifier.output.predictions import Prediction

_FAMILIES = 4
_MEMBERS = 40
_FEWEST_FOR_TSNE = 50
_LANDMARKS = 1500
_SCATTER = 0.008  # Of the map's width.


class Point(NamedTuple):
    x: float
    y: float
    family: str | None
    id: str
    kind: Literal["query", "neighbour", "member"]


def place_families(means: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The map of all families: t-SNE for the largest, and the others beside the most similar of those."""
    from sklearn.manifold import TSNE

    if len(means) < _FEWEST_FOR_TSNE:
        return _flatten(means).astype(np.float32)
    units = means / np.maximum(np.linalg.norm(means, axis=1, keepdims=True), 1e-6)
    largest, start = np.argsort(-sizes, kind="stable")[:_LANDMARKS], _flatten(means)
    # Mild exaggeration: a strong one needs many more steps to unfold again.
    layout = TSNE(
        perplexity=10, early_exaggeration=3, max_iter=300, angle=1, init=start[largest], random_state=0
    )
    landmarks = layout.fit_transform(units[largest])
    # A stray would squash the rest.
    landmarks = _fit_square(np.clip(landmarks, *np.quantile(landmarks, [0.002, 0.998], axis=0)))
    places = landmarks[(units @ units[largest].T).argmax(axis=1)]
    places += np.random.default_rng(0).normal(0, _SCATTER, places.shape)
    places[largest] = landmarks
    return np.clip(places, 0, 1).astype(np.float32)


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
