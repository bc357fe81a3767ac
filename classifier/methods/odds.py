"""Chances and their log-odds."""

import numpy as np

_SURE = 30
_ROUNDING = 5e-4  # Of a confidence, which has three digits.


def chance(log_odds: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-np.clip(log_odds, -_SURE, _SURE)))


def odds_of(confidence: np.ndarray) -> np.ndarray:
    return np.log((confidence + _ROUNDING) / (1 - confidence + _ROUNDING))


def both_hold(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The log-odds of two independent things together, from theirs."""
    return -np.logaddexp(np.logaddexp(-one, -other), -one - other)
