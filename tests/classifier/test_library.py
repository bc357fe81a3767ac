from pathlib import Path

import pytest
from Bio import SeqIO
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord

from classifier import classify_records
from classifier.errors import InputError
from classifier.methods.classifying import classify_batch
from classifier.reading.fasta import read_fasta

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
