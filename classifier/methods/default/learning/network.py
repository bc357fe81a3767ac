"""Fitting the confidence's network to candidates whose truth is known."""

from dataclasses import replace

import numpy as np
from scipy.optimize import minimize

from classifier.core.sequences import Sequences
from classifier.core.threads import ordered_map
from classifier.methods.default.searching.candidates import find_candidates
from classifier.methods.default.searching.confidence import chance
from classifier.methods.default.searching.database import Database
from classifier.methods.default.searching.features import ESTIMATE, Features, describe
from classifier.methods.default.searching.matches import find_matches
from classifier.methods.trials import Trial, run_trials
from classifier.model.engines import Network

_UNITS = 16
_MEMBERS = 4  # Networks from different starts, averaged.
_DECAY = 6.0  # Against the summed loss, so the fewer the examples, the more the rule of thumb stands.
_STEPS = 120
_HOPELESS = -1.5  # Of wrong candidates with lower log-odds, one in _THINNING stands for the rest.
_THINNING = 4


Examples = list[tuple[Features, np.ndarray]]
"""Batches of candidates: their features, and whether each is right."""


def gather_examples(database: Database, trials: list[Trial], threads: int | None) -> Examples:
    return list(run_trials(_examples, lambda hidden: replace(database, hiding=hidden), trials, threads))


def learn_confidence(examples: Examples, threads: int | None) -> Network:
    names = list(examples[0][0])
    features = np.vstack([np.column_stack(list(batch.values())) for batch, _ in examples])
    right, estimate = np.concatenate([right for _, right in examples]), features[:, names.index(ESTIMATE)]
    weights = np.where(~right & (estimate < _HOPELESS), _THINNING, 1)
    kept = np.arange(len(right)) % weights == 0
    return Network(
        Sequences.of(names), *_fit(features[kept], estimate[kept], right[kept], weights[kept], threads)
    )


def _examples(database: Database, trial: Trial) -> tuple[Features, np.ndarray]:
    matches = find_matches(database, Sequences.of(trial.sequences), False)
    candidates = find_candidates(database, matches)
    pairs = zip(candidates.query.tolist(), candidates.family.tolist(), strict=True)
    right = np.array([family in trial.families[query] for query, family in pairs], bool)
    return describe(database, matches, candidates), right


def _fit(
    features: np.ndarray, estimate: np.ndarray, right: np.ndarray, weights: np.ndarray, threads: int | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    mean = features.sum(axis=0) / max(len(features), 1)
    spread = np.sqrt(((features - mean) ** 2).sum(axis=0) / max(len(features), 1)) + 0.1
    inputs = np.column_stack([(features - mean) / spread, np.ones(len(features))]).astype(np.float32)
    estimate, weights = estimate.astype(np.float32), weights.astype(np.float32)

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        layers = flat.reshape(-1, _UNITS).astype(np.float32)
        units = np.maximum(inputs @ layers[:-1], 0)
        log_odds = estimate + units @ layers[-1]
        errors = weights * (chance(log_odds) - right)
        slope = np.vstack([inputs.T @ ((units > 0) * errors[:, None]) * layers[-1], errors @ units])
        misfit = np.sum(weights * np.logaddexp(0, np.where(right, -log_odds, log_odds)), dtype=np.float64)
        return misfit + _DECAY / 2 * flat @ flat, slope.ravel() + _DECAY * flat

    def fit(start: np.ndarray) -> np.ndarray:
        return minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": _STEPS}).x.reshape(
            -1, _UNITS
        )

    starts = np.random.default_rng(0).normal(0, 0.15, (_MEMBERS, (inputs.shape[1] + 1) * _UNITS))
    layers = np.hstack(list(ordered_map(fit, starts, threads)))
    hidden = layers[:-2] / spread[:, None]
    return hidden, layers[-2] - mean @ hidden, layers[-1] / _MEMBERS
