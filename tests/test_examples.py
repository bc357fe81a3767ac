import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from tests.services import contig

ROOT = Path(__file__).parent.parent


@pytest.fixture
def run(monkeypatch, capsys):
    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        runpy.run_path(str(ROOT / "examples" / name))
        return capsys.readouterr().out.splitlines()

    return run


def test_proteins(run, small_reference, small_reference_fasta, small_model_path):
    rows = [line.split("\t") for line in run("proteins.py", small_reference_fasta, small_model_path)]
    pairs = list(zip(rows, small_reference.proteins, strict=True))
    assert all(row[0] == protein.id for row, protein in pairs)
    assert sum(row[2].split(";")[0] in protein.families for row, protein in pairs) > 0.95 * len(rows)


def test_genomes(run, small_reference, small_model_path, tmp_path):
    proteins = [protein.sequence for protein in small_reference.proteins[::20]]
    for name in "ab":
        (tmp_path / f"{name}.fna").write_bytes(contig(proteins, name))
    lines = run("genomes.py", tmp_path, matrix := tmp_path / ".matrix", small_model_path)
    assert [line.partition(" of ")[0] for line in lines] == ["a\t1 contig", "b\t1 contig"]
    assert matrix.read_text().startswith("family\tfamily_name\ta\tb\nPF")


def test_dna(run):
    parameters, accuracy = run("dna.py")
    assert "'n': 6" in parameters
    assert float(accuracy) > 0.95


def test_words(run):
    assert run("words.py") == ["Dutch English", "vrijheid gezellig school"]


def test_the_library_loads_only_what_is_asked_for():
    script = """
import sys, classifier
assert "numpy" not in sys.modules
from classifier import Speller, classify_records
import classifier.methods.paper
assert "sklearn" not in sys.modules
from classifier import *
assert RatVec and not {"django", "celery"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
