"""Which of a batch's calls make up each record's answer."""

import numpy as np

from classifier.core.ragged import ranks
from classifier.core.references import Family
from classifier.output.findings import NON_MEMBER, Findings
from classifier.output.grouping import first_of_each, grouped, pair_keys
from classifier.output.predictions import Answer, made


class Answers:
    """`assigned`, `contenders` and `nearest` are calls, one for each family, in the order of `Answer`.

    `theirs` pairs records with the families of the neighbours that their rows name.
    """

    def __init__(
        self, families: list[Family], found: Findings, count: int, theirs: tuple[np.ndarray, np.ndarray]
    ) -> None:
        self._families, self._count, calls = families, count, found.calls
        best = ranks(calls["record"]) == 0
        self.called = self._having(calls[best])
        self.outsiders = self._having(calls[best & (calls["family"] == NON_MEMBER)])

        member, inside = calls["family"] != NON_MEMBER, ~self.outsiders[calls["record"]]
        _, first, group = np.unique(_keys(calls), return_index=True, return_inverse=True)
        leads = member & (first[group] == np.arange(len(calls)))
        assigned = leads & inside & calls["assigned"]
        self.assigned, self.contenders = calls[assigned], calls[leads & ~calls["assigned"]]

        matched = calls[found.profile_backing["call"]]
        by_neighbour = ~self._having(matched[matched["assigned"]])[theirs[0]]
        self.nearest = self._shared(calls[assigned | (best & member)], pair_keys(*theirs)[by_neighbour])

        # An assigned family's best call speaks for it.
        certain = calls[member & inside & calls["clan"] & (leads | ~calls["assigned"][first[group]])]
        names = np.array([family.clan for family in self.families_of(certain)], str)
        records, names = certain["record"][names != ""], names[names != ""]
        kept = first_of_each(pair_keys(records, np.unique(names, return_inverse=True)[1]))
        self.clans: tuple[list[str], np.ndarray] = names[kept].tolist(), records[kept]

    def families_of(self, calls: np.ndarray) -> list[Family]:
        return list(map(self._families.__getitem__, calls["family"].tolist()))

    def of_each_record(self) -> list[Answer]:
        assigned, contenders = self.assigned, self.contenders
        weighed = zip(self.families_of(contenders), contenders["confidence"].tolist(), strict=True)
        fields = (
            (self.families_of(assigned), assigned["record"]),
            (assigned["confidence"].tolist(), assigned["record"]),
            (self.families_of(self.nearest), self.nearest["record"]),
            (weighed, contenders["record"]),
            self.clans,
        )
        return made(Answer, [grouped(tuple(items), records, self._count) for items, records in fields])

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
