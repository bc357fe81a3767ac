"""The formats that tell of places and samples, read back by other programs."""

import datetime
import hashlib
import io
import json
import shutil
import subprocess
from collections import Counter
from dataclasses import replace
from urllib.parse import unquote

import numpy as np
import openpyxl
import pytest
from Bio.Seq import reverse_complement, translate

from classifier import __version__
from classifier.core.records import renumbered
from classifier.methods.classifying import classify_batch
from classifier.output.formats import FORMATS, Run
from classifier.output.predictions import Row
from classifier.reading.fasta import read_fasta
from classifier.reading.samples import read_sample
from tests.classifier.reading.test_genomes import ANNOTATED, CONTIG


@pytest.fixture(scope="module")
def results(small_model):
    """The same plasmid twice, and between them a sample in which nothing is assigned."""
    records = []
    for name, text in (
        ("007", ANNOTATED["GenBank"]),
        ("=none", ">1E5\n" + "MKWLE" * 9),
        ("b", ANNOTATED["GFF3"]),
    ):
        with read_sample(io.BytesIO(text.encode()), name) as reading:
            records += reading.records()
    return classify_batch(small_model, list(renumbered(records, 1)))


def write(format, results, run=()):
    return b"".join(FORMATS[format].write([results], Run(*run)))


def table(format, results, run=()):
    return [line.split("\t") for line in write(format, results, run).decode().splitlines() if line[0] != "#"]


def features(results, kind):
    """The bases and the attributes of each, read as the specification says."""
    found = {}
    for _, _, own_kind, start, end, _, strand, phase, text in table("gff3", results):
        attributes = {name: unquote(value) for name, value in (pair.split("=") for pair in text.split(";"))}
        if own_kind == kind:
            bases, earlier = (CONTIG * 2)[int(start) - 1 : int(end)], found.get(attributes["ID"])
            bases = reverse_complement(bases) if strand == "-" else bases
            found[attributes["ID"]] = (
                (earlier[0] + bases if earlier else bases[int(phase.strip(".") or 0) :]),
                attributes,
            )
    return found


def test_gff3_is_valid_with_joins_an_origin_and_repeated_ids(results):
    if not shutil.which("gt"):
        pytest.skip("GenomeTools (gt) is not installed")
    one_sample = replace(results, records=[record._replace(sample="") for record in results.records])
    longer = replace(
        results, records=[*results.records[:-1], results.records[-1]._replace(start=9001, end=9183)]
    )
    for batch in results, one_sample, longer:
        ran = subprocess.run(
            ["gt", "gff3validator", "-typecheck", "so"], input=write("gff3", batch), capture_output=True
        )
        assert ran.returncode == 0, ran.stderr


def test_genes_and_regions_translate_from_their_places_in_gff3(results):
    genes, regions = features(results, "CDS"), features(results, "protein_match")
    assert (
        len(genes) == 16 and {"across", "b:across"} < genes.keys() and genes["pseudo"][1]["pseudo"] == "true"
    )
    assert genes["other_start"][1].items() >= {"product": "thioredoxin; a=b", "family": "PF00085"}.items()
    assert len(regions) == 14
    for bases, attributes in regions.values():
        gene, about = genes[attributes["cds"]]
        protein = results.records[int(about["record"]) - 1].sequence
        start, end = map(int, attributes["residues"].split("-"))
        assert translate(gene, about["transl_table"])[1:] == protein[1:] + "*"
        assert translate(bases, about["transl_table"])[1:] == protein[start:end]


def test_regions_and_interproscan_have_a_row_for_each_region(results):
    expected = [(each.record, region) for each in results for region in each.regions]
    header, *rows = table("regions", results)
    assert [(row[1], row[2], int(row[4]), int(row[5])) for row in rows] == [
        (record.id, region.family, region.start, region.end) for record, region in expected
    ]
    record, region = expected[0]
    assert dict(zip(header, rows[0], strict=True))["contig_start"] == str(
        record.start + 3 * (region.start - 1)
    )
    first, *others = table("interproscan", results, ("1", datetime.date(2031, 12, 5)))
    assert first[:5] == [
        record.id,
        hashlib.md5(record.sequence.encode()).hexdigest(),
        "60",
        "Pfam",
        "PF00085",
    ]
    assert first[6:8] + first[9:11] == [str(region.start), str(region.end), "T", "05-12-2031"]
    assert float(first[8]) == pytest.approx(region.neighbours[0].evalue, rel=0.06, abs=0)
    assert [len(row) for row in (first, *others)] == [15] * len(expected)


def test_the_matrix_has_a_column_for_each_sample(results):
    assert table("matrix", results) == [
        ["family", "family_name", "007", "=none", "b"],
        ["PF00085", "Thioredoxin", "7", "0", "7"],
    ]


def test_proteins_are_those_that_were_classified(results):
    again = read_fasta(io.BytesIO(write("proteins", results)))
    assert [record[1:4] for record in again] == [each[1:4] for each in results.records if not each.skipped]


def test_csv_leaves_strands_and_confidences_as_they_are(results):
    line = write("csv", results).decode().splitlines()[2]
    row = results.rows()[1]
    assert line.endswith(f",'007,NC_1.1,{row.start},{row.end},-") and f",{row.family_confidence}," in line


def test_a_workbook_keeps_text_as_text_and_numbers_as_numbers(results):
    book = openpyxl.load_workbook(io.BytesIO(write("xlsx", results)))
    assert book.sheetnames == ["Proteins", "Families", "Matrix", "Samples", "About"]
    assert list(book["Proteins"].values) == [Row._fields, *results.rows()]
    assert Counter(cell.data_type for sheet in book for row in sheet for cell in row).keys() == {"s", "n"}
    assert list(book["Matrix"].values) == [
        ("family", "family_name", "007", "=none", "b"),
        ("PF00085", "Thioredoxin", 7, 0, 7),
    ]
    assert list(book["Samples"].values)[1] == ("007", 8, 7, 0, 1, "GenBank", "11;4")


def test_a_full_sheet_goes_on_in_another(results, monkeypatch):
    monkeypatch.setattr("classifier.output.writers.workbook.MAX_ROWS", 10)
    book = openpyxl.load_workbook(io.BytesIO(write("xlsx", results)))
    assert [
        row for name in ("Proteins", "Proteins 2") for row in list(book[name].values)[1:]
    ] == results.rows()


def test_the_model_and_the_program_are_named_wherever_there_is_a_place(results):
    names = [f"RatVec {__version__}", f"Small reference (checksum {results.model.manifest['checksum']})"]
    line, arrays = (
        json.loads(write("jsonl", results).splitlines()[0]),
        np.load(io.BytesIO(write("npz", results))),
    )
    about = dict(openpyxl.load_workbook(io.BytesIO(write("xlsx", results)))["About"].values)
    for stated in line, arrays, about:
        assert [str(stated["program"]), str(stated["model"])] == names
    assert write("gff3", results).decode().splitlines()[1:3] == [
        f"#!processor {names[0]}",
        f"#!model {names[1]}",
    ]
