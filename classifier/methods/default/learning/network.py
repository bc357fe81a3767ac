"""Fitting the confidence to candidates whose truth is known."""

import numpy as np
from scipy.optimize import minimize

from classifier.core.sequences import Sequences
from classifier.core.threads import ordered_map
from classifier.methods.default.learning.examples import Examples, Lesson
from classifier.methods.default.searching.calls import THRESHOLD, within_reach
from classifier.methods.default.searching.features import ESTIMATE
from classifier.methods.odds import chance
from classifier.model.engines import Confidence, Network

_UNITS = 16
_MEMBERS = 8  # Networks from different starts, averaged.
_DECAY = 6.0  # Against the summed loss, so the fewer the examples, the more the rule of thumb stands.
_STEPS = 60  # More would fit the trials, and other proteins less.
_DULL, _THINNING = 4.0, 2  # Where the rule of thumb is right with such log-odds, one stands for two.
# Trials can make any number of proteins whose family is missing. Those that would be taken for a sister
# weigh as if a user brought this many for each member.
_SISTERS_PER_MEMBER = 0.1
_PLAIN_LOSS = 0.021  # The share of a best hit's right answers that may be left unassigned,
_CAUTION = 1.5  # less so many standard errors.
_LOWEST_THRESHOLD, _UNTAUGHT_THRESHOLD = 0.1, 0.4
_BEYOND_REACH = (
    0.0075  # The share of members that lie further from their nearest fellow than a model reaches.
)
_TIGHT = 0.33  # With a shorter reach, classes are as wide as homology, which then needs no limit.
_FUNCTIONAL_REACH = 0.45  # Homologues that are less alike often do something else.
_ENOUGH_MEMBERS = 200


def learn_confidence(lessons: list[Lesson], functional: bool, threads: int | None) -> Confidence:
    """`functional` says that the classes join unrelated proteins, so that homology does not define them."""
    members, sisters = sum(each.members for each in lessons), sum(each.sisters for each in lessons)
    weight = min(_SISTERS_PER_MEMBER * members / max(sisters, 1), 1)
    examples = Examples.join([each.families for each in lessons])
    network, unseen = learn_network(examples, weight, threads)
    wider, _ = learn_network(Examples.join([each.wider for each in lessons]), weight, threads)

    notes = examples.notes
    found = notes["plain"] & notes["typical"] & notes["right"]
    identity = examples.features["identity"][found]
    reach = float(np.quantile(identity, _BEYOND_REACH)) if len(identity) >= _ENOUGH_MEMBERS else 0.0
    reach = max(reach * (reach >= _TIGHT), _FUNCTIONAL_REACH * functional)
    confidence = (chance(unseen[found]) * within_reach(identity, reach))[identity >= reach]
    return Confidence(network, wider, np.array([_plain_threshold(confidence)]), np.array([reach]))


def _plain_threshold(confidence: np.ndarray) -> float:
    """The highest that keeps nearly all that a best hit gets right, of which this is the confidence."""
    loss = max(_PLAIN_LOSS - _CAUTION * np.sqrt(_PLAIN_LOSS / max(len(confidence), 1)), 0)
    if not loss:
        return _UNTAUGHT_THRESHOLD
    return float(np.clip(np.quantile(confidence, loss), _LOWEST_THRESHOLD, THRESHOLD[False]))


def learn_network(
    examples: Examples, sister_weight: float, threads: int | None
) -> tuple[Network, np.ndarray]:
    """Also each example's log-odds by the one member that was not fitted to it."""
    right, estimate = examples.notes["right"], examples.features[ESTIMATE]
    features = np.column_stack(list(examples.features.values()))
    mean = features.sum(axis=0, dtype=np.float64) / max(len(features), 1)
    centred = features - mean.astype(np.float32)
    spread = np.sqrt(np.einsum("ij,ij->j", centred, centred, dtype=np.float64) / max(len(features), 1)) + 0.1
    inputs = np.column_stack([centred / spread.astype(np.float32), np.ones(len(features), np.float32)])
    digits = (examples.notes["lot"] * 2**40).astype(np.int64)
    step = np.where(np.where(right, estimate, -estimate) > _DULL, _THINNING, 1)
    weights = (step * np.where(examples.notes["sister"], sister_weight, 1)).astype(np.float32)
    starts = np.random.default_rng(0).normal(0, 0.15, (_MEMBERS, inputs.shape[1] + 1, _UNITS))
    unseen = estimate.copy()

    def fit(member: int) -> np.ndarray:
        spared = digits % _MEMBERS == member
        taught = ~spared & (digits // _MEMBERS % step == 0)
        layers = _fit(starts[member], inputs[taught], estimate[taught], right[taught], weights[taught])
        unseen[spared] += np.maximum(inputs[spared] @ layers[:-1], 0) @ layers[-1]
        return layers

    layers = np.hstack(list(ordered_map(fit, range(_MEMBERS), threads)))
    hidden = layers[:-2] / spread[:, None]
    names = Sequences.of(list(examples.features))
    return Network(names, hidden, layers[-2] - mean @ hidden, layers[-1] / _MEMBERS), unseen


def _fit(
    start: np.ndarray, inputs: np.ndarray, estimate: np.ndarray, right: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """The hidden layer's weights, and in the last row the output's."""

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        layers = flat.reshape(-1, _UNITS).astype(np.float32)
        units = np.maximum(inputs @ layers[:-1], 0)
        log_odds = estimate + units @ layers[-1]
        errors = weights * (chance(log_odds) - right)
        slope = np.vstack([inputs.T @ ((units > 0) * errors[:, None]) * layers[-1], errors @ units])
        misfit = np.sum(weights * np.logaddexp(0, np.where(right, -log_odds, log_odds)), dtype=np.float64)
        return misfit + _DECAY / 2 * flat @ flat, slope.ravel() + _DECAY * flat

    fitted = minimize(loss, start.ravel(), jac=True, method="L-BFGS-B", options={"maxiter": _STEPS})
    return fitted.x.reshape(start.shape)
