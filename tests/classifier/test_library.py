from pathlib import Path

import pytest
from Bio import SeqIO
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord

from classifier import classify_files, classify_records
from classifier.errors import InputError
from classifier.methods.classifying import classify_batch
from classifier.reading.fasta import read_fasta
from tests.classifier.reading.test_genomes import ANNOTATED, GENOME

INPUTS = Path(__file__).parent.parent / "inputs"


@pytest.mark.parametrize(
    "name", ["clean.fasta", "same-as-clean/lower-case.fasta", "same-as-clean/aligned.afa"]
)
def test_biopython_records_give_the_rows_of_their_file(small_model, name):
    with (INPUTS / name).open("rb") as file:
        expected = classify_batch(small_model, list(read_fasta(file))).rows()
    assert [p.row for p in classify_records(small_model, SeqIO.parse(INPUTS / name, "fasta"))] == expected


def test_strings_and_bare_records_get_an_id_and_unusable_ones_a_row(small_model):
    sequence = small_model.protein(0).sequence
    records = [
        sequence,
        Seq(sequence),
        SeqRecord(Seq(sequence)),
        SeqRecord(Seq(""), "x", description="empty"),
    ]
    rows = [prediction.row for prediction in classify_records(small_model, records)]
    assert [row.id for row in rows] == ["sequence_1", "sequence_2", "sequence_3", "x"]
    assert [row.status for row in rows] == ["assigned"] * 3 + ["skipped"]


@pytest.mark.parametrize("records", ["proteins.fasta", INPUTS, Seq("MKV"), SeqRecord(Seq("MKV"))])
def test_one_thing_is_not_taken_for_many(small_model, records):
    with pytest.raises(InputError, match="several records"):
        classify_records(small_model, records)


@pytest.mark.parametrize(
    ("format", "text"),
    [("genbank", ANNOTATED["GenBank"]), ("fasta", f">c\n{GENOME[:9000]}")],
    ids=["genbank", "contig"],
)
def test_records_of_nucleotides_give_the_rows_of_their_file(small_model, format, text, tmp_path):
    (path := tmp_path / "genome").write_text(text)
    expected = [p.row._replace(sample=None, note=None) for p in classify_files(small_model, path)]
    rows = [p.row._replace(note=None) for p in classify_records(small_model, SeqIO.parse(path, format))]
    assert rows == expected and len(rows) > 5 and all(row.strand for row in rows)


def test_files_are_written_in_several_formats_and_a_refused_one_is_named(small_model, tmp_path):
    job = classify_files(small_model, [INPUTS / "bins.tar.gz", str(INPUTS / "refused" / "reads.fastq")])
    with pytest.warns(UserWarning, match="reads.fastq: The file is FASTQ"):
        job.write(tsv=tmp_path / "table", matrix=tmp_path / "matrix")
    assert [(sample.name, sample.taken) for sample in job.samples] == [
        ("a", "5 proteins."),
        ("b", "5 proteins."),
        ("reads.fastq", ""),
    ]
    assert (tmp_path / "matrix").read_text().startswith("family\tfamily_name\ta\tb\n")
    with pytest.raises(InputError, match="empty"):
        classify_files(small_model, INPUTS / "refused" / "empty.fasta").write(tsv=tmp_path / "table")
    assert len((tmp_path / "table").read_text().splitlines()) == 11
