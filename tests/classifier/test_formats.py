import csv
import io
import json
import shutil
import subprocess
import tracemalloc
from collections import Counter
from dataclasses import replace
from itertools import pairwise, repeat
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import orjson
import pytest
from Bio import SearchIO
from hypothesis import given, settings
from hypothesis import strategies as st

from classifier.core.references import Family
from classifier.methods.classifying import classify_batch
from classifier.output.formats import FORMATS
from classifier.output.predictions import NEIGHBOUR_KEYS
from classifier.output.writers.jsonl import as_object
from classifier.reading.fasta import make_record, read_fasta

INPUTS = Path(__file__).parents[1] / "inputs"
COLUMNS = [
    "record",
    "id",
    "length",
    "status",
    "family",
    "family_name",
    "confidence",
    "nearest_family",
    "neighbour",
    "identity",
    "coverage",
    "evalue",
    "distance",
    "note",
    *("family_confidence", "clan", "product", "go", "ec", "interpro"),
    *("sample", "contig", "start", "end", "strand"),
]


@pytest.fixture(scope="module")
def records():
    with (INPUTS / "mixed-records.fasta").open("rb") as file:
        return list(read_fasta(file))


@pytest.fixture(scope="module")
def results(small_model, records):
    return classify_batch(small_model, records)


def write(format, *batches):
    return b"".join(FORMATS[format].write(batches))


def table(data):
    return [line.split("\t") for line in data.decode().splitlines()]


def spreadsheet(data, delimiter=","):
    return list(csv.reader(io.StringIO(data.decode("utf-8-sig")), delimiter=delimiter))


def with_names(results, id, family_name):
    """The same results, as if every query and every family had been called otherwise."""
    model = results.model
    families = [Family(family.id, family_name) for family in model.families]
    records = [make_record(r.number, id, r.sequence) if r.sequence else r for r in results.records]
    return replace(results, model=replace(model, families=families), records=records)


@pytest.mark.parametrize("format", FORMATS)
def test_bytes_do_not_depend_on_the_batches(small_model, records, results, format):
    batches = [classify_batch(small_model, records[a:b]) for a, b in pairwise([0, 3, 5, 6, len(records)])]
    assert write(format, *batches) == write(format, results)


@pytest.mark.parametrize("format", FORMATS)
def test_memory_does_not_grow_with_the_number_of_batches(results, format, monkeypatch):
    monkeypatch.setattr("classifier.output.writers.npz._BYTES_AT_ONCE", 10_000)
    monkeypatch.setattr("classifier.output.writers.npz._IDS_AT_ONCE", 100)
    monkeypatch.setattr("classifier.output.writers.workbook._PIECE", 1000)

    def peak(batches):
        tracemalloc.start()
        for _ in FORMATS[format].write(repeat(results, batches)):
            pass
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    assert peak(10) + 20_000 > peak(30)


def test_tsv_has_a_row_for_each_record(results):
    header, *rows = table(write("tsv", results))
    assert header == COLUMNS
    assert [[row[0], row[1], row[3]] for row in rows] == table(
        (INPUTS / "mixed-records.expected.tsv").read_bytes()
    )[1:]
    assert rows[3][2:13] == ["0", "skipped", *"-" * 9]


def test_csv_is_the_same_table_with_formulas_as_text(results):
    data = write("csv", results)
    expected = [["" if cell == "-" else cell for cell in row] for row in table(write("tsv", results))]
    expected[12][1] = "'=1+1"
    assert data.startswith(b"\xef\xbb\xbf") and spreadsheet(data) == expected


def test_csv_keeps_a_zero_that_is_alone_in_its_column(results):
    assert spreadsheet(write("csv", results.only(3)))[1][2:4] == ["0", "skipped"]


@pytest.mark.parametrize("name", ["007", "1E5", "1.10", "14-3-3", "SEPT2", "1234567890123456789"])
def test_csv_keeps_names_from_becoming_numbers_or_dates(results, name):
    row = spreadsheet(write("csv", with_names(results, name, name)))[2]
    assert row[1] == row[5] == f"'{name}"


def test_jsonl_adds_neighbours_and_regions(results):
    lines = [json.loads(line) for line in write("jsonl", results).splitlines()]
    assert [[line[column] for column in COLUMNS] for line in lines] == list(map(list, results.rows()))
    first, skipped = lines[0], lines[3]
    assert 1 < len(first["neighbours"]) <= 5 and first["neighbours"][0]["id"] == first["neighbour"]
    assert first["neighbours"][0].keys() >= {"id", "family", "identity", "coverage", "evalue", "distance"}
    assert [region["family"] for region in first["regions"]] == ["PF00044", "PF02800"]
    assert all(1 <= region["start"] < region["end"] <= first["length"] for region in first["regions"])
    assert skipped["neighbours"] == skipped["regions"] == []


@pytest.mark.parametrize("id", ["plain", '"\\,\xe9\u03b1\U0001f9ec'])
def test_jsonl_says_what_the_predictions_say(results, id, monkeypatch):
    monkeypatch.setattr("classifier.output.writers.jsonl._RUN", 3)

    def shown(neighbours):
        return [{key: getattr(each, key) for key in NEIGHBOUR_KEYS} for each in neighbours]

    results = with_names(results, id, id)
    for index, (line, each) in enumerate(zip(write("jsonl", results).splitlines(), results, strict=True)):
        expected = each.row._asdict() | {
            "description": each.record.description,
            "neighbours": shown(each.neighbours),
            "regions": [one._asdict() | {"neighbours": shown(one.neighbours)} for one in each.regions],
        }
        assert line.startswith(orjson.dumps(expected)[:-1] + b',"gene_source":null,')
        assert as_object(results.only(index)) == expected


def test_biopython_reads_blast6(results):
    query = next(SearchIO.parse(io.StringIO(write("blast6", results).decode()), "blast-tab"))
    alignment, nearest = query[0][0], results[0].neighbours[0]
    assert (query.id, query[0].id) == (results[0].row.id, nearest.id)
    assert (alignment.query_range, alignment.hit_range) == (
        (nearest.query_start - 1, nearest.query_end),
        (nearest.start - 1, nearest.end),
    )
    assert (alignment.ident_pct, alignment.aln_span, alignment.evalue, alignment.bitscore) == (
        nearest.identity,
        nearest.columns,
        nearest.evalue,
        nearest.bits,
    )


def test_gff3_is_valid_with_duplicate_and_odd_ids(results):
    if not shutil.which("gt"):
        pytest.skip("GenomeTools (gt) is not installed")
    for batch in results, with_names(results, "#>\xe9%;=~", "a;b=c,d&e%f"):
        ran = subprocess.run(
            ["gt", "gff3validator", "-typecheck", "so"], input=write("gff3", batch), capture_output=True
        )
        assert ran.returncode == 0, ran.stderr


def test_unassigned_holds_just_those_proteins(results, records):
    again = read_fasta(io.BytesIO(write("unassigned", results) + b">x\n" + records[0].sequence.encode()))
    assert [record[1:4] for record in again][:-1] == [records[7][1:4], records[9][1:4]]


def test_families_are_counted_largest_first(results):
    header, *rows = table(write("families", results, results))
    counts = Counter(family for row in results.rows() if row.family for family in row.family.split(";"))
    assert header[:3] == ["family", "family_name", "proteins"]
    assert [(row[0], int(row[2])) for row in rows] == [
        (family, 2 * counts[family])
        for family in sorted(counts, key=lambda family: (-counts[family], family))
    ]
    assert ["PF00085", "Thioredoxin", "6"] in [row[:3] for row in rows]


def test_npz_opens_without_pickle(results, records):
    arrays = np.load(io.BytesIO(write("npz", results)), allow_pickle=False)
    assert arrays["ids"].tolist() == [record.id for record in records]
    assert arrays["embeddings"].dtype == np.float32 and np.array_equal(arrays["embeddings"], results.vectors)


texts = st.text("a=+-@;,\"'%&#<\\\xe9\u03b1", min_size=1, max_size=6)


@settings(derandomize=True, database=None, deadline=None, max_examples=100)
@given(id=texts, name=texts)
def test_any_id_and_name_stay_text(results, id, name):
    results = with_names(results, id, name)
    row = table(write("tsv", results))[2]
    assert (row[1], row[5], len(row)) == (id, name, len(COLUMNS))
    line = json.loads(write("jsonl", results).splitlines()[1])
    assert (line["id"], line["family_name"]) == (id, name)
    feature = table(write("gff3", results))[3]
    attributes = dict(pair.split("=") for pair in feature[8].split(";"))
    assert (unquote(feature[0]), unquote(attributes["family_name"])) == (id, name)
    data = write("csv", results)
    assert spreadsheet(data)[2][1].replace("'", "") == id.replace("'", "")
    for delimiter in ",;":
        assert not any(cell.startswith(tuple("=+-@")) for row in spreadsheet(data, delimiter) for cell in row)
