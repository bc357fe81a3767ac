import gc
import time

import numpy as np
import pytest

from classifier.align.alignments import align
from classifier.align.blosum import BLOSUM62
from classifier.align.targets import Targets
from classifier.core.options import Options
from classifier.core.references import Label, Protein, Reference
from classifier.core.sequences import Sequences
from classifier.core.threads import ordered_map
from classifier.methods.building import build
from classifier.methods.classifying import classify, classify_batch
from classifier.methods.hits import hit_table
from classifier.model import Model
from classifier.output.results import Results
from tests.classifier.made_up import family_of, mutated, noise, one, records


def comparable(predictions):
    return {p.record.id: (p.row, p.neighbours, p.regions, p.vector.tolist()) for p in predictions}


@pytest.fixture(scope="module")
def member(small_reference):
    """The first protein with exactly these families."""
    return lambda *families: next(p for p in small_reference.proteins if set(p.families) == set(families))


@pytest.fixture(scope="module")
def queries(small_reference):
    proteins = small_reference.proteins[::5]
    return records(*(mutated(p.sequence, n % 7 / 10, n) for n, p in enumerate(proteins)), noise(300), "")


def test_a_reference_protein_is_its_own_nearest_neighbour(small_model, member):
    protein = member("PF00121")
    row = one(small_model, protein.sequence).row
    assert (row.status, row.family, row.family_name, row.neighbour) == (
        "assigned",
        "PF00121",
        "TIM",
        protein.id,
    )
    assert (row.identity, row.coverage, row.distance) == (100, 100, 0)
    assert row.confidence > 0.9


def test_unseen_members_get_their_families(small_model, small_reference, starter_reference):
    seen, known = {p.id for p in small_reference.proteins}, set(small_reference.families)
    common = {
        family.id
        for family, size in zip(small_model.families, small_model.atlas.family_sizes, strict=True)
        if size > 9
    }
    unseen = [p for p in starter_reference.proteins if p.id not in seen and set(p.families) <= common & known]
    rows = classify_batch(small_model, records(*(p.sequence for p in unseen))).rows()
    right = [
        set((row.family or "").split(";")) == set(p.families) for row, p in zip(rows, unseen, strict=True)
    ]
    assert len(right) > 100
    assert np.mean(right) > 0.75


@pytest.mark.parametrize("sensitive", [False, True])
def test_results_do_not_depend_on_batch_order_or_threads(small_model, queries, sensitive, monkeypatch):
    together = comparable(classify_batch(small_model, queries, Options(sensitive=sensitive)))
    assert (
        comparable(classify_batch(small_model, [q], Options(sensitive=sensitive))[0] for q in queries)
        == together
    )
    monkeypatch.setattr("classifier.methods.classifying._BATCH_RESIDUES", 2000)
    batches = classify(small_model, queries[::-1], Options(sensitive=sensitive), threads=3)
    backwards = comparable(prediction for batch in batches for prediction in batch)
    assert backwards == together
    assert list(backwards) == list(together)[::-1]


def test_the_table_does_not_depend_on_the_number_of_neighbours(small_model, queries):
    few, many = (classify_batch(small_model, queries, Options(neighbours=k)) for k in (1, 12))
    assert few.rows() == many.rows() == [prediction.row for prediction in many]
    assert [max(len(each.neighbours) for each in results) for results in (few, many)] == [1, 12]


def test_stored_results_read_back_the_same(small_model, queries):
    results = classify_batch(small_model, queries)
    assert comparable(Results.from_bytes(results.to_bytes(), small_model)) == comparable(results)


@pytest.mark.parametrize("batch", [[], [""], ["W"], ["X" * 50]])
def test_a_batch_with_nothing_to_find(small_model, batch):
    rows = classify_batch(small_model, records(*batch)).rows()
    assert [row.status for row in rows] == ["unassigned" if sequence else "skipped" for sequence in batch]


@pytest.mark.parametrize("sensitive", [False, True])
def test_shuffled_and_simple_sequences_are_unassigned(small_model, small_reference, sensitive):
    random = np.random.default_rng(0)
    shuffled = ["".join(random.permutation(list(p.sequence))) for p in small_reference.proteins]
    decoys = records(*shuffled, "Q" * 300, "GTS" * 200, "KE" * 90, "GPP" * 300)
    assert {
        row.status for row in classify_batch(small_model, decoys, Options(sensitive=sensitive)).rows()
    } == {"unassigned"}


def test_a_fusion_gets_both_families_each_with_its_region_and_neighbours(small_model, member):
    left, right = member("PF00121").sequence, member("PF00186").sequence
    prediction = one(small_model, mutated(left + right, 0.1))
    first, second = prediction.regions
    assert set(prediction.row.family.split(";")) == {"PF00121", "PF00186"}
    assert (first.family, second.family) == ("PF00121", "PF00186")
    assert first.end <= len(left) + 5 and second.start > len(left) - 5
    assert all(region.family in found.family for region in (first, second) for found in region.neighbours)
    assert (len(first.neighbours), len(second.neighbours)) == (5, 3)  # The other members match by chance.


def test_each_copy_of_a_repeat_is_a_region(small_model, member):
    prediction = one(
        small_model, "".join(mutated(member("PF00186").sequence, 0.1, seed) for seed in range(3))
    )
    assert [region.family for region in prediction.regions] == ["PF00186"] * 3
    assert prediction.row.family == "PF00186"


def test_a_fragment_gets_only_the_family_that_it_covers(small_model, member):
    protein = member("PF00044", "PF02800")
    domain = next(label for label in protein.labels if label.family == "PF02800")
    prediction = one(small_model, protein.sequence[domain.start - 1 :])
    assert prediction.row.family == prediction.row.nearest_family == "PF02800"
    (region,) = prediction.regions
    assert (region.start, region.end, region.approximate) == (1, domain.end - domain.start + 1, False)


def test_without_coordinates_a_part_never_gets_the_whole_list_of_families():
    a, b, c, d = (noise(150, seed) for seed in range(1, 5))
    proteins = (
        family_of("a", a, 8) + family_of("ab", a + b, 8, ["a", "b"]) + family_of("cd", c + d, 8, ["c", "d"])
    )
    model = build(Reference(proteins))
    found = [set((one(model, query).row.family or "-").split(";")) for query in (a + b, a, b, c + d, c)]
    assert found == [{"a", "b"}, {"a"}, {"b"}, {"c", "d"}, {"-"}]
    assert [(r.family, r.approximate, r.start > 130) for r in one(model, a + b).regions] == [
        ("a", True, False),
        ("b", True, True),
    ]


@pytest.mark.parametrize("sizes", [(1,), (5,), (1, 1, 1), (12, 7, 1)])
def test_a_tiny_reference_gives_sensible_confidence(sizes):
    ancestors = [noise(200, seed) for seed in range(len(sizes))]
    model = build(
        Reference([p for n, size in enumerate(sizes) for p in family_of(f"f{n}", ancestors[n], size)])
    )
    model.validate()
    *members, stranger = classify_batch(
        model, records(*(mutated(a, 0.25, 7) for a in ancestors), noise(200, 99))
    ).rows()
    assert [row.family for row in members] == [f"f{n}" for n in range(len(sizes))]
    assert all(row.confidence > 0.9 for row in members)
    assert stranger.status == "unassigned" and (stranger.confidence or 0) < 0.3


def test_a_giant_protein_is_aligned_whole():
    giant = noise(35_000, 5)
    model = build(Reference([Protein("giant", giant, (Label("big"),)), *family_of("small", noise(100), 4)]))
    row = one(model, giant).row
    assert (row.family, row.identity, row.coverage, row.evalue) == ("big", 100, 100, 0)


def test_evalues_of_shuffled_proteins_are_not_too_small(small_model, small_reference):
    random, proteins = np.random.default_rng(0), small_model.proteins
    shuffled = Sequences.of(
        ["".join(random.permutation(list(p.sequence))) for p in small_reference.proteins[::3]]
    )
    query, protein = np.indices((shuffled.size, proteins.size)).reshape(2, -1)
    found = align(shuffled, Targets.of_proteins(proteins.sequences, BLOSUM62), query, protein)
    vectors = small_model.atlas.vectors
    evalues = hit_table(proteins, vectors, shuffled, vectors, found)["evalue"]
    for bound in (1, 10):
        assert bound / 5 < (evalues <= bound).sum() / shuffled.size < bound * 1.5


def test_the_paper_method_assigns_every_record_its_nearest_vector(small_reference, queries):
    model = build(small_reference, method="paper")
    model.validate()
    results = classify_batch(model, queries)
    for prediction in list(results)[:-1]:
        distances = np.linalg.norm(model.atlas.vectors - prediction.vector, axis=1)
        assert [found.number for found in prediction.neighbours] == np.argsort(distances, kind="stable")[
            :5
        ].tolist()
        assert set(prediction.row.family.split(";")) == set(prediction.neighbours[0].family.split(";"))
    assert comparable(classify_batch(model, [query])[0] for query in queries) == comparable(results)


def test_models_and_results_open_in_many_threads_at_once(small_model, tmp_path):
    """A finaliser that gives way to another thread, in the middle of parsing an array's header."""

    class Garbage:
        def __init__(self):
            self.cycle = self

        def __del__(self):
            if not done:
                Garbage()
                time.sleep(0)

    def read(depth):
        if depth:  # The parser's fault shows only between threads at different depths.
            return read(depth - 1)
        Garbage()
        return Results.from_bytes(stored, Model.open(tmp_path / "model")).rows()

    small_model.save(tmp_path / "model")
    results = classify_batch(small_model, records(small_model.protein(0).sequence))
    stored, done, thresholds = results.to_bytes(), False, gc.get_threshold()
    gc.set_threshold(10, 10**6, 10**6)
    try:
        assert list(ordered_map(read, range(24), 8)) == [results.rows()] * 24
    finally:
        done = True
        gc.set_threshold(*thresholds)
