"""Files in the shapes that users bring."""

import io
import shutil
import sys
import tarfile
from collections import Counter
from pathlib import Path

import pytest

from classifier.core.references import Label, Layout, Protein, Reference
from classifier.errors import InputError
from classifier.reading.choices import UnclearError
from classifier.reading.references import read_reference
from tests.classifier.reading.references.samples import A, B, C, families, fasta

CASES = Path(__file__).parents[3] / "inputs" / "cases"
FOLDER = CASES / "one-file-per-family" / "families"
ORTHOGROUPS = {"OG0000000": 3, "OG0000001": 3, "OG0000002": 3}


def sizes(reference):
    return Counter(family for protein in reference.proteins for family in protein.families)


@pytest.mark.parametrize(
    ("case", "expected", "reported"),
    [
        (
            "joined-families",
            {"K03671": 3, "K03672": 2, "K00287": 3, "K01803": 3},
            "were split: 1 (K03671,K03672)",
        ),
        ("cluster-table-backwards", {"O14463": 3, "P04382": 3, "B0SSU4": 3}, "families from column 1"),
        ("wrong-family-column", {"trxA": 3, "dfrA": 3, "tpiA": 3}, "'gene_family', not 'class' (trxA, dfrA"),
        ("description-as-family", {"9.B.1.1.1": 3, "9.B.2.1.1": 3, "9.B.3.1.1": 3}, "TCDB's headers"),
        (
            "uniprot-full-cross-references",
            dict.fromkeys(["PF00005", "PF00010", "PF00011", "PF00034"], 8),
            "'Pfam'",
        ),
        ("scope-automated-matches", {"a.1.1.1": 5}, "codes that end in .0): 5"),
        ("ids-inside-pipes", {"fam0": 3, "fam1": 3, "fam2": 3}, "ids from the column 'Protein Accession'"),
        ("other-tools-tables", ORTHOGROUPS, "families from the column 'Orthogroup'"),
    ],
    ids=lambda value: value if isinstance(value, str) and " " not in value else "",
)
def test_case(case, expected, reported):
    labels = CASES / case / "labels.tsv"
    reference = read_reference(
        [*(CASES / case).glob("proteins.*")], labels=labels if labels.exists() else None
    )
    assert sizes(reference) == expected and reported in "\n".join(reference.report)
    assert read_reference([CASES / case]).proteins == reference.proteins


def test_an_alignment_of_rna_is_refused():
    with pytest.raises(InputError, match="nucleotides"):
        read_reference([CASES / "rna-alignment" / "seed.sto"])


def test_one_file_a_family_as_a_folder_as_files_and_as_an_archive(tmp_path):
    shutil.copytree(FOLDER, folder := tmp_path / "families")
    (folder / "README").write_text("Three families, from a run of last week.\n")
    (folder / "protein_fasta_protein_variant_model.fasta").write_text(fasta("wild type"))
    with tarfile.open(archive := tmp_path / "families.tar.gz", "w:gz") as bundle:
        bundle.add(folder, "families")
    for paths in [folder], sorted(FOLDER.iterdir()), [archive]:
        assert sizes(read_reference(paths)) == ORTHOGROUPS
    assert (
        read_reference([folder]).report[-1].startswith("Files in families that were passed over: 2 (README")
    )


def test_a_folder_of_proteomes_is_not_taken_for_families(tmp_path):
    records = [path.read_text().split(">")[1:] for path in sorted(FOLDER.iterdir())]
    for number, own in enumerate(zip(*records, strict=True)):
        (tmp_path / f"strain{number}.faa").write_text(">" + ">".join(own))
    with pytest.raises(UnclearError, match="--family-from-filename  gives: strain0, strain1"):
        read_reference([tmp_path])
    asked = read_reference([tmp_path], layout=Layout(family_from_filename=True))
    assert sizes(asked) == {"strain0": 3, "strain1": 3, "strain2": 3}


def test_genomes_that_number_their_genes_alike_are_told_by_their_columns(tmp_path):
    for name, sequence in ("a", A), ("b", C):
        (tmp_path / f"{name}.faa").write_text(f">g1\n{sequence}\n")
    (tmp_path / "Orthogroups.tsv").write_text("Orthogroup\ta\tb\nOG1\tg1\t\nOG2\t\tg1\n")
    found = {protein.sequence: protein.families for protein in read_reference([tmp_path]).proteins}
    assert found == {A: ("OG1",), C: ("OG2",)}
    (tmp_path / "b.faa").rename(tmp_path / "other.faa")
    with pytest.raises(InputError, match="no file is named for its column, 'b'"):
        read_reference([tmp_path])


def test_a_new_file_may_use_the_ids_of_the_model_that_it_extends(tmp_path):
    (tmp_path / "more.faa").write_text(f">g1\n{C}\n")
    (tmp_path / "labels.csv").write_text("id,family\ng1,new\ng2,\n")
    old = [Protein("g1", A, (Label("old"),)), Protein("g2", B, (Label("old"),))]
    reference = read_reference([tmp_path], models={"model": Reference(old)})
    assert reference.proteins == [*old, Protein("g1", C, (Label("new"),))]


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(fasta("a x", "b y").encode())))
    reference = read_reference([Path("-")])
    assert families(reference) == {"a": ("x",), "b": ("y",)}
    assert reference.report[0].startswith("standard input: 2 sequences")
