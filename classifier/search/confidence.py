"""The chance that a candidate is right: a rule of thumb, corrected by a small network."""

from typing import Any, NamedTuple

import numpy as np

from classifier.jit import kernel
from classifier.store import Arrays


class Network(NamedTuple):
    """One hidden layer of rectifiers. The first feature is the candidate's strength."""

    hidden_weights: np.ndarray
    hidden_biases: np.ndarray
    output_weights: np.ndarray

    @classmethod
    def of(cls, arrays: Arrays) -> "Network":
        return cls(*(arrays[name] for name in cls._fields))

    def confidence(self, features: np.ndarray) -> np.ndarray:
        logits = rule_of_thumb(features)
        _add_outputs(self, (features,), np.empty(len(self.hidden_biases)), logits)
        return 1 / (1 + np.exp(-np.clip(logits, -30, 30)))


def rule_of_thumb(features: np.ndarray) -> np.ndarray:
    """The log-odds where a reference is too small to teach more: even at 36 bits, 0.99 at 78."""
    return 6 * (features[:, 0] - 0.6)


@kernel
def _add_outputs(network: Network, inputs: Any, units: Any, logits: Any) -> None:
    """In a fixed order, where a matrix product would round differently for each size of batch."""
    for index, features in enumerate(inputs[0]):
        for unit in range(len(units)):
            units[unit] = network.hidden_biases[unit]
        for feature, weights in enumerate(network.hidden_weights):
            for unit in range(len(units)):
                units[unit] += features[feature] * weights[unit]
        for unit in range(len(units)):
            logits[index] += max(units[unit], 0.0) * network.output_weights[unit]
