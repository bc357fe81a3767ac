"""The starter's files. Building its model takes too long for a test."""

import zlib
from pathlib import Path

import pytest

from classifier import starter
from classifier.core.sequences import Sequences
from classifier.profiles.preparing import prepare
from classifier.profiles.search import search


@pytest.fixture(scope="module")
def reference():
    return starter.starter_reference()


def test_the_release_changes_with_the_data():
    files = sorted(starter.EXAMPLE.parent.glob("*.xz"))
    checksum = zlib.crc32(b"".join(map(Path.read_bytes, files)))
    assert (starter.SOURCE["release"][:9], checksum) == ("Edition 2", 0xDCE1C4F2)
    assert sum(file.stat().st_size for file in files) < 40e6


def test_well_known_proteins_have_their_families_and_names(reference):
    by_gene = {dict(protein.annotations).get("gene"): protein for protein in reference.proteins}
    known = {"INS": "PF00049", "HBB": "PF00042", "UBC": "PF00240", "KRAS": "PF00071"}
    assert {gene: by_gene[gene].families for gene in known} == {gene: (own,) for gene, own in known.items()}
    assert dict(by_gene["INS"].annotations)["product"] == "insulin"


def test_every_family_and_term_has_a_name(reference):
    families = {family for protein in reference.proteins for family in protein.families} | {*reference.hmms}
    assert len(families) > 7900 and all(reference.families[family].name for family in families)
    annotated = [*reference.proteins, *reference.families.values()]
    terms = ";".join(dict(each.annotations).get("go", "") for each in annotated)
    assert set(terms.split(";")) - {""} <= reference.terms.keys()


def test_rounded_profiles_score_as_the_published_ones(reference, small_hmms, small_reference):
    queries = Sequences.of([protein.sequence for protein in small_reference.proteins])
    rounded = {family: reference.hmms[family] for family in small_hmms}
    ours, theirs = (
        {(row["query"], row["profile"]): row["sequence_bits"] for row in table[table["margin"] > 30]}
        for table in (
            search(prepare(hmms, [-1] * len(hmms)), queries).table for hmms in (rounded, small_hmms)
        )
    )
    both = ours.keys() & theirs.keys()
    assert len(both) > 50 and sum(abs(ours[pair] - theirs[pair]) for pair in both) < 0.1 * len(both)
