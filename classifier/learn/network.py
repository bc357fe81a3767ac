"""Fitting the confidence network to candidates whose truth is known."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from classifier.search.confidence import Network, rule_of_thumb

_UNITS = 16
_MEMBERS = 3  # Networks from different starts, averaged.
_DECAY = 6.0  # Against the summed loss, so the fewer the examples, the more the rule of thumb stands.
_STEPS = 120
_HOPELESS = 0.35  # Of wrong candidates weaker than this, one in _THINNING stands for the rest.
_THINNING = 4


def fit_network(features: np.ndarray, right: np.ndarray) -> Network:
    weights = np.where(~right & (features[:, 0] < _HOPELESS), _THINNING, 1).astype(np.float32)
    kept = np.arange(len(right)) % weights == 0
    features, right, weights = features[kept], right[kept], weights[kept]
    mean = features.sum(axis=0) / max(len(features), 1)
    spread = np.sqrt(((features - mean) ** 2).sum(axis=0) / max(len(features), 1)) + 0.1
    inputs = np.column_stack([(features - mean) / spread, np.ones(len(features))]).astype(np.float32)
    prior = rule_of_thumb(features).astype(np.float32)

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        layers = flat.reshape(-1, _UNITS).astype(np.float32)
        units = np.maximum(inputs @ layers[:-1], 0)
        logits = prior + units @ layers[-1]
        errors = weights * (expit(logits) - right)
        slope = np.vstack([inputs.T @ ((units > 0) * errors[:, None]) * layers[-1], errors @ units])
        misfit = np.sum(weights * np.logaddexp(0, np.where(right, -logits, logits)), dtype=np.float64)
        return misfit + _DECAY / 2 * flat @ flat, slope.ravel() + _DECAY * flat

    starts = np.random.default_rng(0).normal(0, 0.15, (_MEMBERS, (inputs.shape[1] + 1) * _UNITS))
    fits = (
        minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": _STEPS}) for start in starts
    )
    layers = np.hstack([fit.x.reshape(-1, _UNITS) for fit in fits])
    hidden = layers[:-2] / spread[:, None]
    return Network(hidden, layers[-2] - mean @ hidden, layers[-1] / _MEMBERS)
