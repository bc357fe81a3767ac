"""Models of a profile library, alone and with labelled proteins."""

import numpy as np
import pyhmmer
import pytest

from classifier.core.references import Label, Reference
from classifier.errors import InputError
from classifier.methods.building import build
from classifier.methods.classifying import classify_batch, warm_up
from classifier.model import KIND, Model, store
from classifier.output.results import Results
from classifier.upgrade import rebuild
from tests.classifier.made_up import mutated, one, records, rows


def saved(reference, folder):
    build(reference).save(folder / "model")
    (model := Model.open(folder / "model")).validate()
    warm_up(model)
    return model


@pytest.fixture(scope="module")
def alone(small_hmms, tmp_path_factory):
    return saved(Reference([], hmms=small_hmms), tmp_path_factory.mktemp("alone"))


@pytest.fixture(scope="module")
def together(small_reference, small_hmms, tmp_path_factory):
    """It has no protein of the family PF00186."""
    proteins = [p for p in small_reference.proteins if "PF00186" not in p.families]
    return saved(Reference(proteins, hmms=small_hmms), tmp_path_factory.mktemp("together"))


@pytest.fixture(scope="module")
def unseen(small_reference, starter_reference):
    seen = {protein.id for protein in small_reference.proteins}
    return lambda family: [
        p for p in starter_reference.proteins if p.families == (family,) and p.id not in seen
    ]


def test_a_library_alone_gives_hmmsearchs_answer(alone, small_hmms, small_reference):
    amino, proteins = pyhmmer.easel.Alphabet.amino(), small_reference.proteins
    targets = [
        pyhmmer.easel.TextSequence(name=str(n), sequence=p.sequence).digitize(amino)
        for n, p in enumerate(proteins)
    ]
    searched = zip(
        small_hmms, pyhmmer.hmmsearch(small_hmms.values(), targets, bit_cutoffs="gathering"), strict=True
    )
    theirs = {
        (int(hit.name), family) for family, hits in searched for hit in hits.included if hit.domains.included
    }
    results = classify_batch(alone, records(*(p.sequence for p in proteins)))
    ours = {(n, family.id) for n, answer in enumerate(results.answers()) for family in answer.families}
    assert len(theirs) > 100 and len(ours & theirs) >= max(0.97 * len(theirs), 0.99 * len(ours))


def test_a_family_without_proteins_has_its_profile_as_evidence(alone, together, small_reference):
    protein = next(p for p in small_reference.proteins if p.families == ("PF00186",))
    for model in (alone, together):
        results = classify_batch(model, records("", protein.sequence))
        found = Results.from_bytes(results.to_bytes(), model)[1]
        (region,) = found.regions
        assert (found.row.family, found.row.nearest_family, found.row.neighbour) == (
            "PF00186",
            "PF00186",
            None,
        )
        assert (
            region.profile.evalue < 1e-5 and region.start <= region.profile.query_start and found.vector.any()
        )
        assert region.profile.end <= len(region.profile.consensus) and not region.approximate


def test_a_profile_finds_what_the_neighbours_miss(small_model, together, unseen):
    sequences = [mutated(p.sequence, 0.2) for p in unseen("PF00085")]
    without, with_library = (
        sum(r.family == "PF00085" for r in rows(m, sequences)) for m in (small_model, together)
    )
    assert with_library > without
    (region,) = one(together, unseen("PF00085")[0].sequence).regions
    assert region.profile and "PF00085" in region.neighbours[0].families


def test_a_family_without_a_profile_is_still_called(together, small_reference, small_hmms):
    proteins = [
        p for p in small_reference.proteins if len(p.families) == 1 and p.families[0] not in small_hmms
    ]
    found = rows(together, [mutated(p.sequence, 0.1) for p in proteins])
    assert np.mean([row.family == p.families[0] for row, p in zip(found, proteins, strict=True)]) > 0.95


def test_a_close_neighbour_overrules_a_weak_profile_match(alone, small_reference, small_hmms):
    """A made-up sister of the thioredoxins, which their profile only just takes for one."""
    thioredoxins = [p for p in small_reference.proteins if p.families == ("PF00085",)]
    sisters = [
        p._replace(sequence=mutated(p.sequence, 0.35), labels=(Label("sister"),)) for p in thioredoxins
    ]
    queries = [mutated(p.sequence, 0.03, 5) for p in sisters]
    taken = [
        query for query, row in zip(queries, rows(alone, queries), strict=True) if row.family == "PF00085"
    ]
    model = build(Reference(sisters, hmms=small_hmms))
    assert len(taken) > 3 and {row.family for row in rows(model, taken)} == {"sister"}


def test_a_known_non_member_stays_one_whatever_a_profile_says(alone, small_reference, small_hmms):
    protein = next(p for p in small_reference.proteins if p.families == ("PF00121",))
    others = [p for p in small_reference.proteins if p.families == ("PF00186",)]
    model = build(Reference([protein._replace(labels=()), *others], hmms=small_hmms))
    assert one(alone, protein.sequence).row.family == "PF00121"
    row = one(model, protein.sequence).row
    assert (row.status, row.neighbour) == ("unassigned", protein.id)


def test_a_model_holds_its_library(together, small_hmms):
    assert set(together.reference().hmms) == set(small_hmms) and together.manifest["profiles"] == len(
        small_hmms
    )


def test_the_papers_method_takes_no_library(small_reference, small_hmms):
    with pytest.raises(InputError, match="no profiles"):
        build(Reference(small_reference.proteins, hmms=small_hmms), method="paper")


def test_a_library_whose_index_is_of_another_kind_opens_and_is_rebuilt(alone, small_reference, tmp_path):
    arrays = {name: array for name, array in alone.arrays().items() if not name.endswith("seeds_words")}
    store.save(tmp_path / "other", KIND, alone.manifest | {"parameters": {"lanes": 8}}, arrays)
    outdated, protein = Model.open(tmp_path / "other"), small_reference.proteins[0].sequence
    assert outdated.engine is None and outdated.consensus(0) == alone.consensus(0)
    assert set(one(rebuild(outdated), protein).row.family.split(";")) == set(
        small_reference.proteins[0].families
    )
