import json
import re
from pathlib import Path

import pytest

from classifier.model import METHODS, Model
from classifier.model.archive import export_model

CLEAN = Path(__file__).parents[2] / "inputs" / "clean.fasta"


@pytest.fixture
def lab(ratvec, small_reference):
    """A lab's FASTA with a spreadsheet of three families; as arguments."""
    families = ("PF00085", "PF00186", "PF00121")
    chosen = [
        p
        for family in families
        for p in [p for p in small_reference.proteins if p.families == (family,)][:10]
    ]
    Path("lab.fasta").write_text("".join(f">{p.id} hypothetical protein\n{p.sequence}\n" for p in chosen))
    Path("lab.csv").write_text(
        "ID;Family\nstranger;x\n" + "".join(f"{p.id};{p.families[0]}\n" for p in chosen)
    )
    return "lab.fasta", "--labels", "lab.csv"


@pytest.mark.parametrize("method", METHODS)
def test_a_labs_files_become_a_model_that_classifies(ratvec, lab, method):
    Path("names.tsv").write_text("family\tname\nPF00186\tReductase\n")
    ran = ratvec("build", *lab, "--families", "names.tsv", "-o", "models/lab", "--method", method)
    assert (ran.status, ran.out) == (0, b"") and "not in the reference: 1 (stranger)" in ran.err
    assert "lab.csv: ids from the column 'ID', families from the column 'Family' (x, PF00085" in ran.err
    assert re.search(r"Recall .*% of \d+ families of held-out proteins \(95% interval", ran.err)
    assert Model.open("models/lab").manifest["method"] == method
    assert (
        b"\tassigned\tPF00186\tReductase\t"
        in ratvec("classify", CLEAN, "-m", "models/lab").out.splitlines()[4]
    )


def test_a_model_is_extended_from_its_folder_or_archive(ratvec, lab, small_reference):
    ratvec("build", *lab, "-o", "old")
    old = Model.open("old").reference().proteins
    new = next(protein for protein in small_reference.proteins if "PF00044" in protein.families)
    Path("more.faa").write_text(f">new\n{new.sequence}\n")
    ran = ratvec("build", "old", "more.faa", "-o", "new")
    assert ran.status == 2 and "1 with no family" in ran.err
    Path("more.csv").write_text(f"name,kind,site\nnew,mine,soil\n{old[0].id},corrected,\n")
    with Path("old.zip").open("wb") as file:
        export_model(Path("old"), file)
    ran = ratvec(
        "build", "old.zip", "more.faa", "--labels", "more.csv", "--family-column", "kind", "-o", "new"
    )
    assert ran.status == 0 and "old.zip: a model with 30 proteins" in ran.err
    found = {protein.id: protein for protein in Model.open("new").reference().proteins}
    assert (found["new"].families, found["new"].annotations) == (("mine",), (("site", "soil"),))
    assert found[old[0].id].families == ("corrected",) and all(found[p.id] == p for p in old[1:])


def test_a_refused_build_leaves_no_model(ratvec, lab):
    ran = ratvec("build", "lab.fasta", "-o", "model")
    assert ran.status == 2 and "--labels" in ran.err and not Path("model").exists()


def test_a_build_never_overwrites(ratvec, lab):
    ran = ratvec("build", *lab, "-o", "lab.csv")
    assert ran.status == 2 and "already exists" in ran.err


def test_evaluate_prints_a_table_or_one_object(ratvec, lab):
    result = json.loads(ratvec("evaluate", *lab, "--json").out)
    assert result["protocol"] == "holdout" and result["typical_accuracy"] > 0.7
    first = ratvec("evaluate", *lab).out.decode().splitlines()[0]
    assert f"{result['accuracy']:.1%} of {result['queries']} held-out proteins (95% interval" in first


def test_the_papers_protocol_sweeps_dimensions_and_neighbours(ratvec, small_reference_fasta):
    sweep = "--dimensions", "3,10", "--neighbours", "1,3"
    ran = ratvec(
        "evaluate", small_reference_fasta, "--protocol", "paper", "--method", "paper", *sweep, "--json"
    )
    result = json.loads(ran.out)
    assert {(row["dimensions"], row["neighbours"]) for row in result["results"]} == {
        (3, 1),
        (3, 3),
        (10, 1),
        (10, 3),
    }
    assert result["accuracy"] > 0.5


@pytest.mark.parametrize("options", [["--dimensions", "5"], ["--protocol", "paper", "--ngram", "3"]])
def test_an_option_that_would_have_no_effect_is_refused(ratvec, lab, options):
    ran = ratvec("evaluate", *lab, *options)
    assert ran.status == 2 and " need --" in ran.err


def test_a_library_becomes_a_model_to_which_proteins_are_added(ratvec, lab):
    ran = ratvec("build", Path(__file__).parents[2] / "reference" / "library.hmm.xz", "-o", "library")
    assert ran.status == 0 and ran.err.startswith("Families: 14. Profiles: 14.\n")
    assert ratvec("build", "library", *lab, "-o", "both").status == 0
    both = Model.open("both").reference()
    assert (len(both.proteins), len(both.hmms)) == (30, 14)
