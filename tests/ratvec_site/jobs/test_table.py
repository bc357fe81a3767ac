import io
import re
import tempfile
from types import SimpleNamespace
from typing import NamedTuple

import orjson
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from classifier.core.records import Record
from classifier.core.references import Family
from classifier.errors import TooNewError
from classifier.output.predictions import Answer, Row, joined
from ratvec_site import storage
from ratvec_site.jobs import results, table
from ratvec_site.jobs.models import Job
from ratvec_site.jobs.table import query as queries_module

FAMILIES = [
    Family("PF1", "zinc", "Abba domain"),
    Family("PF2", "Baa"),
    Family("PF10"),
    Family("a;b", "Baa 2"),
]
TERMS = {"GO:1": "ATP binding", "GO:2": "membrane"}


class Line(NamedTuple):
    row: Row
    answer: Answer = Answer()
    description: str = ""


words = st.text("abAßé_%019", min_size=1, max_size=6)
numbers = st.sampled_from([None, 0.0, 1e-200, 0.5, 0.9, 1.0])
queries = st.builds(
    table.Query,
    search=st.lists(words | st.sampled_from(["pf1", "domain", "atp"]), max_size=2).map(" ".join),
    status=st.sampled_from(["", *table.STATUSES]),
    family=st.sampled_from(["", "", "PF1", "PF", "a;b"]),
    near_miss=st.sampled_from(["", "", "", "PF2"]),
    go=st.sampled_from(["", "", "", "GO:1"]),
    sample=st.sampled_from(["", "", "s2"]),
    min_confidence=st.none() | numbers,
    sort=st.sampled_from([sign + column for column in table.SORTS for sign in ("", "-")]),
)


@st.composite
def lines(draw):
    made = []
    for record in range(1, draw(st.integers(1, 15)) + 1):
        weighed = [
            (family, draw(st.sampled_from([0.05, 0.5, 0.9]))) for family in draw(st.permutations(FAMILIES))
        ]
        assigned = dict(weighed[: draw(st.integers(0, 2))])
        row = Row(
            *(record, draw(words), draw(st.integers(0, 3)), draw(st.sampled_from(table.STATUSES))),
            family=joined(family.id for family in assigned),
            neighbour=draw(st.none() | words),
            product=draw(st.none() | words),
            go=draw(st.sampled_from([None, "GO:1", "GO:2;GO:1"])),
            sample=draw(st.sampled_from([None, "s2", "s10"])),
            **{name: draw(numbers) for name in ("confidence", "identity", "evalue")},
        )
        answer = Answer(tuple(assigned), tuple(assigned.values()), contenders=tuple(weighed[3:]))
        made.append(Line(row, answer, draw(words)))
    return made


def stored(lines, size):
    def part(some):
        batch = SimpleNamespace(
            model=SimpleNamespace(terms=TERMS),
            records=[Record(row.record, row.id, description, "", 0) for row, _, description in some],
            table=lambda: {name: [getattr(line.row, name) for line in some] for name in Row._fields},
            answers=lambda: [line.answer for line in some],
        )
        return table.Table(table.build(batch, sketched=True))

    parts = (part(lines[start : start + size]) for start in range(0, len(lines), size))
    table.merge(parts, file := io.BytesIO(), tempfile.TemporaryFile)
    return table.Table(file.getvalue())


def naturally(text):
    """A number sorts where its first digit would."""
    return [("0", int(part)) if part.isdigit() else (part,) for part in re.findall(r"\d+|.", text.casefold())]


def plainly(lines, query):
    def wanted(row, answer, description):
        go = row.go.split(";") if row.go else []
        said = [row.id, description, row.neighbour, row.product, row.sample, *go, *map(TERMS.get, go)]
        if not answer.families:
            said += [family.name or family.id for family, each in answer.contenders if each >= 0.1]
        text = " ".join(filter(None, [*said, *(word for family in answer.families for word in family[:3])]))
        own = {family.id: each for family, each in zip(answer.families, answer.confidences, strict=True)}
        confidence = own.get(query.family) if query.family else row.confidence
        return (
            all(word in text.casefold() for word in query.search.casefold().split())
            and query.status in ("", row.status)
            and query.family in ("", *own)
            and query.near_miss in ("", *(family.id for family, each in answer.contenders if each >= 0.3))
            and query.go in ("", *go)
            and query.sample in ("", row.sample)
            and (
                query.min_confidence is None
                or (confidence is not None and confidence >= query.min_confidence)
            )
        )

    def value(line):
        cell = getattr(line.row, column := query.sort.removeprefix("-"))
        if cell and column == "family":
            cell = " ".join(family.name or family.id for family in line.answer.families)
        return naturally(cell) if isinstance(cell, str) else cell

    kept = [line for line in lines if wanted(*line)]
    filled = sorted(
        (line for line in kept if value(line) is not None), key=value, reverse=query.sort[0] == "-"
    )
    return [(row, text) for row, _, text in filled + [line for line in kept if value(line) is None]]


@settings(max_examples=40, deadline=None, derandomize=True)
@given(lines(), st.lists(queries, min_size=2, max_size=2), st.integers(1, 9))
def test_pages_equal_plain_filtering_and_sorting(lines, queries, size):
    merged = stored(lines, size)
    singly = [table.Query(**{name: value}) for query in queries for name, value in vars(query).items()]
    for query in {*queries, *singly, table.Query(family="PF1", min_confidence=0.9)}:
        selection, expected = merged.select(query), plainly(lines, query)
        pages = [selection[start : start + size] for start in range(0, len(selection), size)]
        assert [entry for page in pages for entry in page] == expected
        places = {row.record: place for place, (row, _) in enumerate(expected)}
        assert all(selection.position(row.record) == places.get(row.record) for row, *_ in lines)


def test_search_finds_every_row_across_blocks(monkeypatch):
    monkeypatch.setattr(queries_module, "_BLOCK", 50)
    lines = [Line(Row(n, f"gene_{n}", 9, "skipped"), description="x" * (n % 90)) for n in range(1, 300)]
    for search in ("gene_", "ene_2", "9", "x" * 80, "gene_29 xxx", "gene_1 5"):
        query = table.Query(search)
        assert stored(lines, 100).select(query)[:] == plainly(lines, query)


def test_a_protein_counts_for_each_of_its_families_and_keeps_their_confidences():
    a, b = Family("A"), Family("B;C")
    answers = [Answer((b, a), (0.99, 0.42)), Answer((a,), (0.7,)), Answer()]
    merged = stored([Line(Row(n, "p", 9, "assigned"), answer) for n, answer in enumerate(answers, 1)], 2)
    assert merged.family_counts() == [("A", 2), ("B;C", 1)]
    assert [(term.id, own) for term, own in merged.facet("family").of_row(0)] == [("B;C", 0.99), ("A", 0.42)]


def of_version(version):
    footer = orjson.dumps({"format_version": version})
    return footer + len(footer).to_bytes(8, "little")


def test_a_table_of_a_later_release_is_refused():
    with pytest.raises(TooNewError, match="format 99"):
        table.Table(of_version(99))


def test_a_table_of_an_earlier_release_is_built_again_once(tiny_chunks, finished_job):
    before = results.table(finished_job).select(table.Query())[:]
    old = storage.write(f"{finished_job.prefix}/old.table", of_version(1))
    finished_job.chunks.filter(first=2).update(table_file=old)
    Job.objects.update(table_file=old)
    first, second = Job.objects.get(), Job.objects.get()
    for job in (first, second):
        assert results.table(job).select(table.Query())[:] == before
    assert first.table_file == second.table_file == Job.objects.get().table_file != old
