"""The chance that a candidate is right: a rule of thumb, corrected by a small neural network."""

from typing import Any, NamedTuple

import numpy as np

from classifier.jit import kernel
from classifier.model import TANGLED
from classifier.search.candidates import Candidates
from classifier.search.database import Database
from classifier.search.features import describe
from classifier.search.matches import Matches

_TANGLED_COVERAGE = 0.7


class Network(NamedTuple):
    """One hidden layer of rectifiers."""

    hidden_weights: np.ndarray
    hidden_biases: np.ndarray
    output_weights: np.ndarray

    def log_odds(self, features: np.ndarray) -> np.ndarray:
        """The first feature is the estimate to correct."""
        corrected = features[:, 0].copy()
        _add_outputs(self, (features,), np.empty(len(self.hidden_biases)), corrected)
        return corrected


def confidence_of(database: Database, matches: Matches, candidates: Candidates) -> np.ndarray:
    network = Network(*(database.arrays[name] for name in Network._fields))
    confidence = chance(network.log_odds(describe(database, matches, candidates)))
    # Where several families share one range, a part of it could be any of them.
    claims, best = candidates.claims, candidates.claim
    tangled = database.domains[claims.domain[best], TANGLED] > 0
    return confidence / np.where(tangled & (claims.covered[best] < _TANGLED_COVERAGE), 3, 1)


def chance(log_odds: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-np.clip(log_odds, -30, 30)))


@kernel
def _add_outputs(network: Network, inputs: Any, units: Any, log_odds: Any) -> None:
    """In a fixed order, where a matrix product would round differently for each size of batch."""
    for index, features in enumerate(inputs[0]):
        for unit in range(len(units)):
            units[unit] = network.hidden_biases[unit]
        for feature, weights in enumerate(network.hidden_weights):
            for unit in range(len(units)):
                units[unit] += features[feature] * weights[unit]
        for unit in range(len(units)):
            log_odds[index] += max(units[unit], 0.0) * network.output_weights[unit]
