"""A model's families as arrays, so that a whole column of their numbers is looked up at once."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from classifier.core.references import Family
from classifier.model import Model


class Labels(NamedTuple):
    families: np.ndarray
    ids: np.ndarray
    names: np.ndarray  # None for one without.
    clans: np.ndarray
    clan_numbers: np.ndarray  # 0 for none.

    @classmethod
    def of(cls, families: list[Family]) -> "Labels":
        numbers = {"": 0}
        return cls(
            np.fromiter(families, object),
            np.array([family.id for family in families], object),
            np.array([family.name or None for family in families], object),
            np.array([family.clan for family in families], object),
            np.array([numbers.setdefault(family.clan, len(numbers)) for family in families], np.int64),
        )


_labels: WeakKeyDictionary[Model, Labels] = WeakKeyDictionary()


def labels_of(model: Model) -> Labels:
    if model not in _labels:
        _labels[model] = Labels.of(model.families)
    return _labels[model]
