"""Which of a batch's calls make up each record's answer."""

import numpy as np

from classifier.core.ragged import ranks
from classifier.output.findings import NON_MEMBER, Findings
from classifier.output.grouping import first_of_each, grouped, pair_keys
from classifier.output.labels import Labels
from classifier.output.predictions import Answer, made


class Answers:
    """`assigned`, `contenders` and `nearest` are calls, one for each family, in the order of `Answer`.

    `certain` has one for each clan. `theirs` pairs records with the families of their rows' neighbours.
    """

    def __init__(
        self, labels: Labels, found: Findings, count: int, theirs: tuple[np.ndarray, np.ndarray]
    ) -> None:
        self._labels, self._count, calls = labels, count, found.calls
        best = ranks(calls["record"]) == 0
        self.called = self._having(calls[best])
        self.outsiders = self._having(calls[best & (calls["family"] == NON_MEMBER)])

        member, inside = calls["family"] != NON_MEMBER, ~self.outsiders[calls["record"]]
        _, first, group = np.unique(_keys(calls), return_index=True, return_inverse=True)
        # A family can have several calls on a record, and its best one leads them.
        leads = member & (first[group] == np.arange(len(calls)))
        assigned = leads & inside & calls["assigned"]
        self.assigned, self.contenders = calls[assigned], calls[leads & ~calls["assigned"]]

        # Where a profile gave a family, the neighbour does not narrow the nearest ones.
        matched = calls[found.profile_backing["call"]]
        by_neighbour = ~self._having(matched[matched["assigned"]])[theirs[0]]
        self.nearest = self._shared(calls[assigned | (best & member)], pair_keys(*theirs)[by_neighbour])

        # Of an assigned family, only the leading call can make its clan certain.
        certain = calls[member & inside & calls["clan"] & (leads | ~calls["assigned"][first[group]])]
        clans = labels.clan_numbers[certain["family"]]
        certain = certain[clans > 0]
        self.certain = certain[first_of_each(pair_keys(certain["record"], clans[clans > 0]))]

    def of_each_record(self) -> list[Answer]:
        def listed(values: np.ndarray, calls: np.ndarray) -> list[tuple]:
            return grouped(tuple(values.tolist()), calls["record"], self._count)

        assigned, contenders, families = self.assigned, self.contenders, self._labels.families
        weighed = zip(families[contenders["family"]], contenders["confidence"].tolist(), strict=True)
        fields = (
            listed(families[assigned["family"]], assigned),
            listed(assigned["confidence"], assigned),
            listed(families[self.nearest["family"]], self.nearest),
            listed(np.fromiter(weighed, object), contenders),
            listed(self._labels.clans[self.certain["family"]], self.certain),
        )
        return made(Answer, fields)

    def _having(self, calls: np.ndarray) -> np.ndarray:
        return np.bincount(calls["record"], minlength=self._count) > 0

    def _shared(self, meant: np.ndarray, theirs: np.ndarray) -> np.ndarray:
        """Those that a record shares with its neighbour, in the neighbour's order, or else all its own."""
        _, own, place = np.intersect1d(_keys(meant), theirs, assume_unique=True, return_indices=True)
        shared = meant[own[np.argsort(place)]]
        nearest = np.concatenate([shared, meant[~self._having(shared)[meant["record"]]]])
        return nearest[np.argsort(nearest["record"], kind="stable")]


def _keys(calls: np.ndarray) -> np.ndarray:
    return pair_keys(calls["record"], calls["family"])
