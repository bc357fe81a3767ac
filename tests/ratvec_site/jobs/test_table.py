import io

from hypothesis import given, settings
from hypothesis import strategies as st

from classifier.core.records import Record
from classifier.output.predictions import Row
from ratvec_site.jobs import table

words = st.text("abAßé_%", min_size=1, max_size=6)
numbers = st.sampled_from([None, 0.0, 1e-200, 0.5, 0.9, 1.0])
calls = st.sampled_from([(None, None), ("PF1", "Abba"), ("PF2;PF1", "Baa;Abba"), ("PF10", None)])
queries = st.builds(
    table.Query,
    search=st.lists(words | st.just("pf1"), max_size=2).map(" ".join),
    status=st.sampled_from(["", *table.STATUSES]),
    family=st.sampled_from(["", "", "PF1", "PF"]),
    min_confidence=st.none() | numbers,
    sort=st.sampled_from([sign + column for column in table.SORTS for sign in ("", "-")]),
)


@st.composite
def entries(draw):
    made = []
    for record in range(1, draw(st.integers(1, 25)) + 1):
        head = record, draw(words), draw(st.integers(0, 3)), draw(st.sampled_from(table.STATUSES))
        evidence = draw(numbers), "PF1", draw(st.none() | words), *(draw(numbers) for _ in range(4))
        made.append(table.Entry(Row(*head, *draw(calls), *evidence, None), draw(words)))
    return made


def stored(entries, size):
    def part(some):
        records = [Record(row.record, row.id, description, "", 0) for row, description in some]
        return table.Table(table.build([row for row, _ in some], records))

    parts = (part(entries[start : start + size]) for start in range(0, len(entries), size))
    table.merge(parts, file := io.BytesIO(), io.BytesIO())
    return table.Table(file.getvalue())


def plainly(entries, query):
    def wanted(row, description):
        text = " ".join(filter(None, [row.id, description, row.neighbour, row.family, row.family_name]))
        return (
            all(word in text.casefold() for word in query.search.casefold().split())
            and query.status in ("", row.status)
            and (not query.family or query.family in (row.family or "").split(";"))
            and (
                query.min_confidence is None
                or (row.confidence is not None and row.confidence >= query.min_confidence)
            )
        )

    def value(entry):
        cell = getattr(entry.row, column := query.sort.removeprefix("-"))
        return (cell.casefold(), entry.row.record) if column == "id" else cell

    kept = [entry for entry in entries if wanted(*entry)]
    filled = sorted((e for e in kept if value(e) is not None), key=value, reverse=query.sort[0] == "-")
    return filled + [entry for entry in kept if value(entry) is None]


@settings(max_examples=100, deadline=None, derandomize=True)
@given(entries(), st.lists(queries, min_size=3, max_size=3), st.integers(1, 9))
def test_pages_equal_plain_filtering_and_sorting(entries, queries, size):
    merged = stored(entries, size)
    for query in [*queries, *(table.Query(sort=query.sort) for query in queries)]:
        selection = merged.select(query)
        paged = [
            entry for start in range(0, len(selection), size) for entry in selection[start : start + size]
        ]
        assert paged == plainly(entries, query)


def test_search_finds_every_row_across_blocks(monkeypatch):
    monkeypatch.setattr(table, "_BLOCK", 50)
    rows = [Row(number, f"gene_{number}", 9, "skipped", *[None] * 10) for number in range(1, 300)]
    entries = [table.Entry(row, "x" * (row.record % 90)) for row in rows]
    for search in ("gene_", "ene_2", "9", "x" * 80, "gene_29 xxx", "gene_1 5"):
        query = table.Query(search)
        assert stored(entries, 100).select(query)[:] == plainly(entries, query)


def test_a_protein_counts_for_each_of_its_families():
    families = ["B;A", "A", None]
    rows = [Row(n, "p", 9, "assigned", family, *[None] * 9) for n, family in enumerate(families, 1)]
    assert stored([table.Entry(row, "") for row in rows], 2).family_counts() == [("A", 2), ("B", 1)]
