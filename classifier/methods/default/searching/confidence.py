"""The chance that a candidate is right: a rule of thumb, corrected by a small neural network."""

import numpy as np

from classifier.compiled.jit import Given, kernel
from classifier.errors import CorruptModelError
from classifier.methods.default.searching.candidates import Candidates
from classifier.methods.default.searching.database import Database
from classifier.methods.default.searching.features import ESTIMATE, Features, describe
from classifier.methods.default.searching.matches import Matches
from classifier.model.engines import Network

_TANGLED_COVERAGE = 0.7


def log_odds(network: Network, features: Features) -> np.ndarray:
    try:
        inputs = np.column_stack([features[name] for name in network.features.texts()]).astype(np.float64)
    except KeyError as name:
        raise CorruptModelError(
            f"The model's confidence needs an unknown figure, {name}. Build it again."
        ) from None
    corrected = features[ESTIMATE].copy()
    _add_outputs(network, inputs, np.empty(len(network.hidden_biases)), corrected)
    return corrected


def confidence_of(
    network: Network, database: Database, matches: Matches, candidates: Candidates
) -> np.ndarray:
    confidence = chance(log_odds(network, describe(database, matches, candidates)))
    # Where several families share one range, a part of it could be any of them.
    claims, best = candidates.claims, candidates.claim
    tangled = database.proteins.domains["tangled"][claims.domain[best]]
    return confidence / np.where(tangled & (claims.covered[best] < _TANGLED_COVERAGE), 3, 1)


def chance(log_odds: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-np.clip(log_odds, -30, 30)))


@kernel
def _add_outputs(network: Network, inputs: Given, units: np.ndarray, log_odds: np.ndarray) -> None:
    """In a fixed order, where a matrix product would round differently for each size of batch."""
    for index, features in enumerate(inputs):
        for unit in range(len(units)):
            units[unit] = network.hidden_biases[unit]
        for feature, weights in enumerate(network.hidden_weights):
            for unit in range(len(units)):
                units[unit] += features[feature] * weights[unit]
        for unit in range(len(units)):
            log_odds[index] += max(units[unit], 0.0) * network.output_weights[unit]
