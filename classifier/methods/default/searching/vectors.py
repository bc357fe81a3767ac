"""From a query's similarities to the representatives, to its vector."""

import numpy as np

from classifier.align.seeds import masked
from classifier.core.ragged import highest
from classifier.core.sequences import Sequences
from classifier.methods.default.searching.votes import Voters, Votes, similarity, vote
from classifier.methods.vectors import project_profiles, whole_numbers
from classifier.model.engines import Embedding

# A profile's score counts as so many shared seeds: one at the level of chance, and enough at 56 bits.
_CHANCE_BITS = 16
_SEEDS_PER_BIT = 0.2

_similarity = similarity.py_func  # type: ignore[attr-defined]


def embed(voters: Voters, embedding: Embedding, proteins: Sequences) -> np.ndarray:
    """By seeds alone, which is all that a protein of the reference needs."""
    return unit_vectors(vote(masked(proteins), voters, embedding.projection), embedding.offset)


def add_profiles(votes: Votes, query: np.ndarray, bits: np.ndarray, rows: np.ndarray) -> Votes:
    """Profiles are representatives too, with these `rows` of the projection matrix."""
    size, counts = len(votes.rows), votes.representative_counts.copy()
    seeds = 1 + _SEEDS_PER_BIT * np.maximum(highest(query, bits, size) - _CHANCE_BITS, 0)
    counts[:, 0] = np.maximum(counts[:, 0], seeds)
    added = _similarity(seeds)[:, None].astype(np.float32) * project_profiles(query, bits, rows, size)
    return votes._replace(rows=votes.rows + added, representative_counts=counts)


def unit_vectors(votes: Votes, offset: np.ndarray) -> np.ndarray:
    """The offset shrinks with a query's best similarity, or all remote proteins would lie at one place."""
    best = _similarity(np.maximum(votes.representative_counts[:, :1], 1)).astype(np.float32)
    return whole_numbers(votes.rows - best * offset)
