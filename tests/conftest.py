import os
from collections import defaultdict
from pathlib import Path

import pytest

from classifier.core.references import Reference

REFERENCE = Path(__file__).parent / "reference"
LIBRARY = REFERENCE / "library.hmm.xz"
# The families of the proteins in tests/inputs.
INPUT_FAMILIES = {"PF00163", "PF01479", "PF00044", "PF02800", "PF00085", "PF00186", "PF00121"}


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"CI allows no skip: {report.longrepr[-1]}"
    return report


@pytest.fixture(scope="session")
def starter_reference():
    """The starter of the first release: proteins alone."""
    from classifier.reading.references import read_reference

    tables = {"labels": REFERENCE / "domains.tsv.xz", "families": REFERENCE / "families.tsv"}
    return read_reference([REFERENCE / "reference.fasta.xz"], **tables)


@pytest.fixture(scope="session")
def small_reference(starter_reference):
    """About 300 proteins."""
    members = defaultdict(list)
    for protein in starter_reference.proteins:
        if len(protein.sequence) < 700:
            for family in protein.families:
                members[family].append(protein)
    others = [family for family in sorted(members) if len(members[family]) >= 12][::20][:20]
    chosen = [protein for family in sorted(INPUT_FAMILIES) for protein in members[family][:25]]
    chosen += [protein for family in others for protein in members[family][:12]]
    proteins = list({protein.id: protein for protein in chosen}.values())
    families = {family: starter_reference.families[family] for p in proteins for family in p.families}
    return Reference(proteins, families)


@pytest.fixture(scope="session")
def small_reference_fasta(small_reference, tmp_path_factory):
    path = tmp_path_factory.mktemp("reference") / "small.fasta"
    path.write_text(
        "".join(f">{p.id} {';'.join(p.families)}\n{p.sequence}\n" for p in small_reference.proteins)
    )
    return path


@pytest.fixture(scope="session")
def small_model_path(small_reference, tmp_path_factory):
    from classifier.methods.building import build

    path = tmp_path_factory.mktemp("models") / "small"
    build(small_reference, source={"name": "Small reference"}).save(path)
    return path


@pytest.fixture(scope="session")
def small_model(small_model_path):
    from classifier.model import Model

    return Model.open(small_model_path)


@pytest.fixture(scope="session")
def small_hmms():
    """Pfam's profiles for the families of tests/inputs, a few repeats and some sister families."""
    from classifier.reading.hmms import read_hmms

    return read_hmms(LIBRARY)[0]
