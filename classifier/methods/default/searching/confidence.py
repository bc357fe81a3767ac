"""The chance that a candidate is right: a rule of thumb, corrected by a small neural network."""

import numpy as np

from classifier.compiled.jit import Given, kernel
from classifier.errors import CorruptModelError
from classifier.methods.default.searching.features import CEILING, ESTIMATE, Features
from classifier.methods.odds import both_hold, chance
from classifier.model.engines import Network


def chances(network: Network, features: Features) -> np.ndarray:
    return chance(both_hold(log_odds(network, features), features.get(CEILING, np.array(np.inf))))


def log_odds(network: Network, features: Features) -> np.ndarray:
    try:
        columns = [features[name] for name in network.features.texts()]
    except KeyError as name:
        raise CorruptModelError(
            f"The model's confidence needs an unknown figure, {name}. Build it again."
        ) from None
    corrected = features[ESTIMATE].copy()
    inputs = np.array(columns, np.float64).reshape(len(columns), len(corrected)).T
    _add_outputs(network, inputs, np.empty(len(network.hidden_biases)), corrected)
    return corrected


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
