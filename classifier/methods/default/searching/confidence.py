"""The chance that a candidate is right: a rule of thumb, corrected by a small neural network."""

import numpy as np

from classifier.compiled import simd
from classifier.compiled.jit import Given, kernel
from classifier.errors import CorruptModelError
from classifier.methods.default.searching.features import CEILING, ESTIMATE, Features
from classifier.methods.odds import both_hold, chance
from classifier.model.engines import Network

_LANES = simd.FLOAT_LANES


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
    inputs = np.array(columns, np.float32).reshape(len(columns), len(corrected))
    layers = np.vstack([network.hidden_weights, network.hidden_biases, network.output_weights])
    _add_outputs(
        np.pad(layers, ((0, 0), (0, -layers.shape[1] % _LANES))).astype(np.float32), inputs, corrected
    )
    return corrected


@kernel
def _add_outputs(layers: Given, inputs: Given, log_odds: np.ndarray) -> None:
    """In a fixed order, where a matrix product would round differently for each size of batch."""
    count, width = len(inputs), layers.shape[1]
    for index in range(len(log_odds)):
        for first in range(0, width, _LANES):
            units = simd.load(layers, count * width + first)
            for feature in range(count):
                units = units + simd.splat(inputs[feature, index], units) * simd.load(
                    layers, feature * width + first
                )
            outputs = simd.load(layers, (count + 1) * width + first)
            log_odds[index] += simd.total(simd.maximum(units, simd.splat(0, units)) * outputs)
