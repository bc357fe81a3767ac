"""What the comparison of a job's samples shows."""

from collections.abc import Callable
from functools import cached_property
from typing import Any
from urllib.parse import urlencode

import numpy as np
from django.core.paginator import Page, Paginator
from django.http import QueryDict

from classifier.output import comparison
from classifier.output.comparison import FALSE_DISCOVERY_RATE
from ratvec_site.jobs.table import Table
from ratvec_site.jobs.table.comparison import Comparison
from ratvec_site.pages import heat_maps

FAMILIES_A_PAGE = 50
SAMPLES_A_PAGE = 40
DIFFERENCES_A_PAGE = 15
CELLS_A_FILE = 60_000  # A larger heat map is saved a page at a time.
SETS = {
    "varying": ("Differing", "not in every sample"),
    "core": ("Core", "in every sample"),
    "shared": ("Shared", "in several, not all"),
    "unique": ("Unique", "in one sample"),
    "near": ("Near misses", "differ by these alone"),
    "groups": ("Between the groups", f"q of {FALSE_DISCOVERY_RATE} or less"),
}
DIFFERENCE_COLUMNS = (
    *("family", "family_name", "samples_a", "samples_b", "proteins_a", "proteins_b"),
    *("near_misses_a", "near_misses_b", "p", "q"),
)

Context = dict[str, Any]


class ComparisonPage(Comparison):
    """`parameters` choose the groups, the set of families in the heat map, and the pages."""

    def __init__(self, table: Table, address: str, parameters: QueryDict) -> None:
        super().__init__(table, parameters.get("groups", ""))
        self.address, self.parameters = address, parameters

    @cached_property
    def tree(self) -> comparison.Tree:
        return comparison.cluster_samples(self.present)

    @cached_property
    def order(self) -> np.ndarray:
        """Of all families: the core, and then the others by their pattern."""
        core, varying = (np.flatnonzero(self.sets[name]) for name in ("core", "varying"))
        core = core[np.argsort(-self.samples.proteins[core].std(axis=1), kind="stable")]
        return np.append(core, varying[comparison.order_families(self.present[varying][:, self.tree.leaves])])

    @cached_property
    def shown_set(self) -> str:
        asked = self.parameters.get("show", "")
        return asked if asked in self.sets else "varying" if self.sets["varying"].any() else "core"

    @cached_property
    def shown(self) -> np.ndarray:
        families = self.order[self.sets[self.shown_set][self.order]]
        return families[np.isin(families, self.samples.families.matching(self.parameters.get("search", "")))]

    def describe(self) -> Context:
        families, samples = self._pages()
        return {
            "sets": [
                {"name": name, "title": title, "meaning": meaning, "count": int(self.sets[name].sum())}
                for name, (title, meaning) in SETS.items()
                if name in self.sets
            ],
            "shown_set": self.shown_set,
            "family_count": len(self.present),
            "sample_count": len(self.samples.names),
            "page": families,
            "samples_page": samples,
            "overview": self.overview(),
            "heat_map": self._heat_map(
                np.array(families.object_list, int), np.array(samples.object_list), self._table_address
            ),
            "groups": self.letters and self._groups(),
        }

    def overview(self) -> Context:
        cells = np.ix_(self.order, self.tree.leaves)
        core = int(self.sets["core"].sum())
        names, letters = self._labels(self.tree.leaves)
        return heat_maps.overview(self.present[cells], self.near[cells], names, letters, self.tree, core)

    def whole_heat_map(self) -> Context:
        """Without links: a figure is passed around, and the job's address is a secret."""
        if len(self.shown) * len(self.tree.leaves) <= CELLS_A_FILE:
            return self._heat_map(self.shown, self.tree.leaves)
        families, samples = (np.array(page.object_list, int) for page in self._pages())
        return self._heat_map(families, samples)

    def difference_rows(self, ranks: range) -> list[Context]:
        families, p, q = (column[ranks.start : ranks.stop] for column in self.differences[:3])
        rows: list[Context] = [
            {"term": self.samples.families[family], "p": own_p, "q": own_q}
            for family, own_p, own_q in zip(families.tolist(), p.tolist(), q.tolist(), strict=True)
        ]
        for group, samples in self.groups.items():
            cells = np.ix_(families, samples)
            for name, matrix in (
                ("samples", self.present),
                ("proteins", self.samples.proteins),
                ("near_misses", self.near),
            ):
                for row, count in zip(rows, matrix[cells].sum(axis=1).tolist(), strict=True):
                    row[f"{name}_{group}"] = count
        return rows

    def _pages(self) -> tuple[Page, Page]:
        return (
            Paginator(self.shown.tolist(), FAMILIES_A_PAGE).get_page(self.parameters.get("page")),
            Paginator(self.tree.leaves.tolist(), SAMPLES_A_PAGE).get_page(self.parameters.get("samples")),
        )

    def _labels(self, samples: np.ndarray) -> tuple[list[str], list[str]]:
        chosen = samples.tolist()
        return [self.samples.names[s] for s in chosen], [self.letters[s : s + 1].strip("-") for s in chosen]

    def _heat_map(
        self, families: np.ndarray, samples: np.ndarray, address: Callable[..., str] | None = None
    ) -> Context:
        cells, (names, letters) = np.ix_(families, samples), self._labels(samples)
        return heat_maps.detailed(
            [self.samples.families[family] for family in families.tolist()],
            names,
            letters,
            self.samples.proteins[cells],
            self.samples.near_misses[cells],
            self.tree if len(samples) == len(self.tree.leaves) else None,
            address,
        )

    def _table_address(self, **filters: str) -> str:
        return f"{self.address}?{urlencode(filters)}#table"

    def _groups(self) -> Context:
        found = self.differences
        page = Paginator(range(len(found.p)), DIFFERENCES_A_PAGE).get_page(self.parameters.get("differences"))
        sizes = {group: len(samples) for group, samples in self.groups.items()}
        rows = self.difference_rows(range(max(page.start_index() - 1, 0), page.end_index()))
        for row in rows:
            row["clear"] = row["q"] <= FALSE_DISCOVERY_RATE
            row["groups"] = [
                {
                    "samples": row[f"samples_{group}"],
                    "size": size,
                    "share": row[f"samples_{group}"] / size,
                    "near_misses": row[f"near_misses_{group}"],
                    "letter": group,
                }
                for group, size in sizes.items()
            ]
        return {
            "sizes": sizes,
            "page": page,
            "rows": rows,
            "clear": int(self.sets["groups"].sum()),
            "rate": FALSE_DISCOVERY_RATE,
            "too_small": found.best_q > FALSE_DISCOVERY_RATE,
        }
