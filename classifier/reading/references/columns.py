"""Which of a table's columns hold the ids and the families: by the layout, by name, or by content."""

import re
from collections.abc import Collection
from typing import NamedTuple

from classifier.core.references import Choice, Layout
from classifier.errors import InputError
from classifier.reading.choices import UnclearError, samples
from classifier.reading.labels import NO_VALUE, protein_id
from classifier.reading.references import names, wording
from classifier.reading.references.ids import Ids
from classifier.reading.references.tables import Table

_MOST_CHOICES = 25
_BETWEEN_IDS = re.compile(r"[,;\s]+")
_NEEDS_HEADER = "A table of labels has the columns 'id' and 'family', and optionally 'start' and 'end'."


class Columns(NamedTuple):
    ids: tuple[int, ...]
    family: int
    listed: bool = False  # A cell may hold several ids.
    clusters: bool = False  # The families are named for one of their members.
    whole_rows: bool = False  # Every cell is an id, however long its row.


def choose(table: Table, layout: Layout, ids: Ids) -> tuple[Table, Columns]:
    """For a table of labels. The table comes back with a header if its first row turns out to be one."""
    matches = [_matches(table.column(place), ids) for place in range(table.width)]
    table = _with_header(table, ids, matches)
    family = named(table, layout.family_column, "family_column")
    holders = [place for place, count in enumerate(matches) if count and place != family]
    most = max((matches[place] for place in holders), default=0)
    fitting = [place for place in holders if 2 * matches[place] >= most]
    known = [place for place in names.places(table.header, "id", "name", "sequence") if place != family]
    own = named(table, layout.id_column, "id_column")
    if own is None:
        own = next((place for place in known if place in fitting), None)
    if own is None and table.width == 2 and len(fitting) == 2:
        return table, _cluster_columns(table)
    if own is None and holders:
        key = family if family is not None else _family_by_name(table, holders) or 0
        if key not in holders and _is_wide(table, key, holders, ids):
            unknown = (
                p for p in range(holders[0], table.width) if names.plain(table.title(p)) not in names.KNOWN
            )
            return table, Columns(tuple(sorted({*holders, *unknown} - {key})), key, listed=True)
    if own is None and not table.header and len(fitting) > 2 and _holds_only_ids(table, matches):
        # MCL's: a cluster on each line.
        return table, Columns(tuple(range(table.width)), 0, clusters=True, whole_rows=True)
    if own is None:
        if len(fitting) > 1 and (table.header or 0 not in fitting):
            raise UnclearError(
                "Several columns hold the proteins' ids.", choices(table, "id_column", fitting)
            )
        own = next(iter(fitting + known), int(family == 0))
    if family is None:
        family = family_column(table, [own])
    listed, clusters = _lists_ids(table.column(own), ids), 2 * matches[family] > max(matches)
    return table, Columns((own,), family, listed, clusters)


def named(table: Table, wanted: str, option: str) -> int | None:
    """The column that an option names, by its title or its number."""
    if not wanted:
        return None
    if wanted in table.header:
        return table.header.index(wanted)
    titles = list(map(names.plain, table.header))
    if names.plain(wanted) and titles.count(names.plain(wanted)) == 1:
        return titles.index(names.plain(wanted))
    if wanted.isdecimal() and len(wanted) < 9 and 1 <= int(wanted) <= table.width:
        return int(wanted) - 1
    raise UnclearError(f"The table has no column {wanted!r}.", choices(table, option, range(table.width)))


def family_column(table: Table, taken: Collection[int]) -> int:
    if (place := _family_by_name(table, taken)) is not None:
        return place
    skipped = [*taken, *names.places(table.header, "start", "end", "sequence", "fragment")]
    others = [place for place in range(table.width) if place not in skipped and table.column(place)]
    if not table.header and others[1:] == [2, 3] and are_coordinates(table):
        others = others[:1]
    reason = f"No column is named for the families. {_NEEDS_HEADER}"
    if len(others) == 1:
        described = names.places(
            [table.title(others[0])], "product", "description", "name", "organism", "taxon", "other"
        )
        problem = "descriptions" if described else wording.unlike_families(table.column(others[0]))
        if not problem and not table.has("sequence"):
            return others[0]
        if problem:
            reason = f"The column {table.title(others[0])!r} seems to hold {problem}, not families."
    raise UnclearError(reason, choices(table, "family_column", others))


def are_coordinates(table: Table) -> bool:
    """Whether a table without a header has start and end as its third and fourth columns."""
    cells = [cell for cell in table.column(2) + table.column(3) if cell.lower() not in NO_VALUE]
    return table.width == 4 and 2 * sum(cell[0].isdigit() for cell in cells) >= len(cells)


def choices(table: Table, option: str, places: Collection[int], taken: Collection[int] = ()) -> list[Choice]:
    offered = [place for number, place in enumerate(places) if number < _MOST_CHOICES or place in taken]
    return [
        Choice(option, title, f"Column {title}" if title.isdecimal() else title, values, place in taken)
        for place in offered
        if (values := samples(cell for cell in table.column(place) if cell.lower() not in NO_VALUE))
        and (title := table.title(place))
    ]


def members(cell: str) -> list[str]:
    return list(filter(None, _BETWEEN_IDS.split(cell)))


def rivals(table: Table, taken: Collection[int]) -> list[int]:
    """The columns whose names would do for families, best first."""
    return list(dict.fromkeys(place for rank in _ranks(table, taken) for place in rank))


def _ranks(table: Table, taken: Collection[int]) -> list[list[int]]:
    titles = ["" if place in taken else title for place, title in enumerate(table.header)]
    like_family = [place for place, title in enumerate(titles) if names.plain(title).endswith("family")]
    minor = names.places(titles, "grouping", "parent")
    return [
        names.places(titles, "family")[:1],
        names.places(titles, "pfam")[:1] + [place for place in like_family if place not in minor],
        names.places(titles, "label", "family_name")[:1],
        names.places(titles, "grouping"),
    ]


def _family_by_name(table: Table, taken: Collection[int]) -> int | None:
    best = next(filter(None, _ranks(table, taken)), None)
    if best is None:
        return None
    title, cells = table.header[best[0]], table.column(best[0])
    if list(map(names.plain, table.header)).count(names.plain(title)) > 1:
        raise InputError(f"The table has two columns called {title!r}. Rename one.")
    taxa = 2 * sum(cell.endswith(("aceae", "idae")) for cell in cells) > len(cells)
    others = [place for place in range(table.width) if place not in taken]
    if taxa or (names.plain(title) in ("family", "class") and len(names.places(table.header, "taxon")) > 1):
        reason = f"The column {title!r} seems to hold taxa, not protein families."
        raise UnclearError(reason, choices(table, "family_column", others))
    if len(best) > 1 and names.plain(title) != "hog":  # OrthoFinder gives a HOG's orthogroup beside it.
        raise UnclearError("Several columns could hold the families.", choices(table, "family_column", best))
    return best[0]


def _matches(cells: list[str], ids: Ids) -> int:
    return sum(
        bool(ids.find(protein_id(cell)) or ("," in cell and any(map(ids.find, members(cell)[:20]))))
        for cell in cells
    )


def _lists_ids(cells: list[str], ids: Ids) -> bool:
    return any(sum(map(bool, map(ids.find, members(cell)[:20]))) > 1 and not ids.find(cell) for cell in cells)


def _is_wide(table: Table, key: int, holders: list[int], ids: Ids) -> bool:
    """A family on each row, with its members in a column for each genome, or listed in one."""
    keys = table.column(key)
    several = len(holders) > 1 or _lists_ids(table.column(holders[0]), ids)
    return len(set(keys)) == len(keys) and (several or names.plain(table.title(key)) in ("orthogroup", "hog"))


def _holds_only_ids(table: Table, matches: list[int]) -> bool:
    cells = [cell for _, row in table.head for cell in row if cell]
    return len(set(cells)) == len(cells) and sum(matches) > 0.9 * len(cells)


def _cluster_columns(table: Table) -> Columns:
    """A representative stands beside each of its members, and a member has one row."""
    table.head.extend(table.rest)  # Clusters of one may fill the first rows.
    first, second = table.column(0), table.column(1)
    unique = [len(set(cells)) == len(cells) for cells in (first, second)]
    if first != second and unique[0] == unique[1]:
        reason = (
            "Both columns hold the proteins' ids, and neither is plainly that of a cluster's representative."
        )
        raise UnclearError(reason, choices(table, "family_column", [0, 1]))
    return Columns((0,), 1, clusters=True) if unique[0] else Columns((1,), 0, clusters=True)


def _with_header(table: Table, ids: Ids, matches: list[int]) -> Table:
    """A first row of unknown names is a header if it holds no id, no number and nothing that comes again."""
    start = next((number for number, (_, cells) in enumerate(table.head) if sum(map(bool, cells)) > 1), None)
    if table.header or start is None or not any(matches):
        return table
    first, below = table.head[start][1], table._replace(head=table.head[start + 1 :])
    if table.width == 2 and re.search(r"\d", "".join(first)):
        return table
    for place, cell in enumerate(first):
        if cell and (cell[0].isdigit() or _matches([cell], ids) or cell in below.column(place)):
            return table
    return below._replace(header=tuple(first + [""] * (table.width - len(first))))
