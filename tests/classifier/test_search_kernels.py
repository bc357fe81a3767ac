"""The compiled steps of the search, against plain versions of the same."""

from collections import Counter

import numpy as np
import pytest

from classifier.align.seeds import NO_SEED, masked, seed_buckets, seed_keys
from classifier.compiled.filing import invert
from classifier.compiled.nearest import nearest
from classifier.core.layout import PROFILE_PATTERN, PROTEIN_PATTERNS, SEED_CLASSES
from classifier.core.ragged import Ranges, firsts, offsets, repeated, uncovered
from classifier.core.references import Reference
from classifier.core.sequences import AMINO_ACIDS, Sequences
from classifier.methods.building import build
from classifier.methods.classifying import searcher_of
from classifier.methods.default.learning import copies
from classifier.methods.default.searching.confidence import log_odds
from classifier.methods.default.searching.votes import vote
from classifier.model.engines import Network
from tests.classifier.made_up import family_of, mutated, noise, rows


@pytest.mark.parametrize("pattern", [*PROTEIN_PATTERNS, PROFILE_PATTERN])
def test_seeds(pattern):
    random = np.random.default_rng(0)
    texts = ["".join(random.choice(list(AMINO_ACIDS + "X"), length)) for length in (1, 7, 8, 10, 11, 12, 200)]
    classes = {letter: "0123456789ab"[n] for n, letters in enumerate(SEED_CLASSES) for letter in letters}

    def key(window):
        letters = [letter for letter, mark in zip(window, pattern, strict=False) if mark == "1"]
        usable = len(window) >= len(pattern) and "X" not in letters
        return int("".join(map(classes.get, letters)), 12) if usable else NO_SEED

    assert seed_keys(Sequences.of(texts), pattern).tolist() == [
        key(t[i:]) for t in texts for i in range(len(t))
    ]


def test_only_low_complexity_is_masked():
    letters = masked(
        Sequences.of([AMINO_ACIDS * 2 + "QS" * 20 + AMINO_ACIDS * 2, "Q" * 10])
    ).letters.tobytes()
    assert letters.startswith(AMINO_ACIDS.encode()) and letters.endswith(AMINO_ACIDS.encode() + b"Q" * 10)
    assert letters[40:80] == b"X" * 40


def test_short_tandem_repeats_are_masked():
    assert set(masked(Sequences.of(["LKAMREEW" * 12])).letters.tobytes()) == {ord("X")}


def plainly_masked(text):
    hidden = set()
    for first in range(len(text) - 15):
        counts = Counter(text[first : first + 16]).values()
        if sum(count * (count - 1) // 2 for count in counts) > 30:
            hidden.update(range(first, first + 16))
    for period in range(2, 13):
        score = 0
        for place in range(period, len(text)):
            score = min(max(score + (2 if text[place] == text[place - period] else -3), 0), 28)
            if score == 28:
                hidden.update(range(place - period - 16, place + 1))
    return "".join("X" if place in hidden else letter for place, letter in enumerate(text))


def test_masking_of_worn_repeats():
    random, letters, texts = np.random.default_rng(0), list(AMINO_ACIDS), []
    for period in [*range(1, 16)] * 4:
        repeat = np.resize(random.choice(letters, period), 90)
        worn = "".join(np.where(random.random(90) < 0.12, random.choice(letters, 90), repeat))
        texts += [worn[:20], worn[20:]]  # A repeat must not carry over to the next protein.
    assert masked(Sequences.of(texts)).letters.tobytes().decode() == "".join(map(plainly_masked, texts))


@pytest.mark.parametrize("dtype", [np.int8, np.float32])
def test_nearest_vectors_with_ties_to_the_lower_index(dtype):
    random = np.random.default_rng(0)
    vectors, queries = ((random.integers(-1, 2, (count, 5)) * 127).astype(dtype) for count in (300, 20))
    distances = np.linalg.norm(vectors.astype(float) - queries[:, None], axis=2)
    indices, found = nearest(vectors, queries, 7)
    assert indices.tolist() == np.argsort(distances, kind="stable")[:, :7].tolist()
    assert found == pytest.approx(np.sort(distances)[:, :7])


def plain_vote(query_seeds, proteins_seeds, voters, projection):
    """Each protein's score, each representative's, and the projected row."""
    own, proteins = (
        np.array([sum(key in own for key in query_seeds) for own in proteins_seeds]),
        voters.proteins,
    )
    scores = own - 0.139**7 * len(query_seeds) * proteins["length"]
    inherited = np.where(proteins["leader"] >= 0, own[proteins["leader"]], 0)
    scores += inherited - np.maximum((inherited + own) * proteins["lacks"].astype(float) - own, 0)
    scores[(own < 2) | voters.hidden] = 0
    best = np.array([scores[proteins["representative"] == number].max() for number in range(len(projection))])
    return scores, best, np.where(best > 1, (np.minimum(best - 1, 8) / 8) ** 2, 0) @ projection


def test_the_vote_equals_its_plain_twin(small_model):
    database = searcher_of(small_model).hiding(np.arange(small_model.proteins.size) % 7 == 0).database
    proteins, projection = masked(database.proteins.sequences), database.embedding.projection
    keys, starts = seed_buckets(proteins, database.voters.pattern, len(database.voters.seeds.starts) - 1)
    seeds = [own.tolist() for own in np.split(keys, starts[1:-1])]
    votes, distinct = vote(proteins, database.voters, projection), list(map(set, seeds))
    leaders = database.voters.proteins["leader"]
    distinct = [
        own - distinct[leader] if leader >= 0 else own for own, leader in zip(distinct, leaders, strict=True)
    ]
    assert (leaders >= 0).any()
    for query in range(0, proteins.size, 10):
        scores, best, row = plain_vote(seeds[query], distinct, database.voters, projection)
        for found, counts, plain in (
            (votes.proteins[query], votes.counts[query], scores),
            (votes.representatives[query], votes.representative_counts[query], best),
        ):
            order = np.argsort(-plain, kind="stable")[: len(found)]
            assert found.tolist() == np.where(plain[order] > 0, order, -1).tolist()
            assert counts == pytest.approx(plain[order])
        assert votes.rows[query] == pytest.approx(row, abs=1e-4)


def test_near_copies_share_their_leaders_entries_and_are_still_told_apart():
    members = family_of("a", noise(300), 200, share=0.03)
    model = build(Reference(members))
    assert model.engine.embedding.seeds.starts[-1] < 0.4 * 200 * 150
    found = rows(model, [mutated(protein.sequence, 0.01, 7) + "A" for protein in members])
    assert np.mean([row.neighbour == protein.id for row, protein in zip(found, members, strict=True)]) > 0.97


@pytest.mark.parametrize("share", [0.02, 0.2], ids=["copies", "relatives"])
def test_no_seed_lists_more_than_a_crowd_of_one_cluster(share, monkeypatch):
    monkeypatch.setattr(copies, "_CROWD", 30)
    members = family_of("a", noise(300), 200, share=share)
    model = build(Reference(members))
    assert np.diff(model.engine.embedding.seeds.starts).max() <= 30
    found = rows(model, [mutated(protein.sequence, 0.005, 7) + "A" for protein in members])
    assert np.mean([row.neighbour == protein.id for row, protein in zip(found, members, strict=True)]) > 0.95


def test_votes_stay_the_same_when_the_counters_start_over(small_model):
    database, size = searcher_of(small_model).database, 3000
    queries = masked(Sequences.of([small_model.protein(0).sequence] * size))
    counts = vote(queries, database.voters, database.embedding.projection).counts
    assert counts[0, 0] * size > 2**16
    assert (counts == counts[0]).all()


def test_the_network():
    random = np.random.default_rng(0)
    names, features = ["estimate", *"abcde"], random.random((50, 6))
    network = Network(Sequences.of(names), *(random.normal(0, 0.3, shape) for shape in ((6, 9), 9, 9)))
    units = np.maximum(features @ network.hidden_weights + network.hidden_biases, 0)
    by_name = dict(sorted(zip(names, features.T, strict=True)))
    assert log_odds(network, by_name) == pytest.approx(
        features[:, 0] + units @ network.output_weights, abs=1e-5
    )


def test_a_large_reference_has_longer_seeds_and_is_searched_with_them(monkeypatch):
    members = [*family_of("a", noise(300), 6), *family_of("b", noise(300, 1), 6)]
    monkeypatch.setattr(copies, "_LARGE", 1000)
    model = build(Reference(members))
    voters, query = searcher_of(model).database.voters, mutated(members[0].sequence, 0.05, 7)
    votes = vote(Sequences.of([query]), voters, model.engine.embedding.projection)
    assert voters.pattern == PROTEIN_PATTERNS[1] and votes.counts[0, 0] > 50
    assert rows(model, [query])[0].neighbour == members[0].id


@pytest.mark.parametrize("items", [1, 2, 33, 5000])
def test_an_index_lists_each_keys_items_once(items):
    random = np.random.default_rng(items)
    own = [random.integers(50, size=random.integers(1, 9), dtype=np.int32) for _ in range(items)]
    index = invert(np.concatenate(own), offsets(list(map(len, own))), 50)
    lists = np.split(np.concatenate(list(index.entries())), index.starts[1:-1])
    assert [each.tolist() for each in lists] == [
        [item for item, keys in enumerate(own) if key in keys] for key in range(50)
    ]


def test_ragged_helpers():
    assert firsts(np.array([5, 2, 5, 5, 2]), np.array([3, 1, 1, 1, 0]), count=2).tolist() == [4, 1, 2, 3]
    assert repeated(np.array([[1, 2, 1, 1], [2, 1, 3, 2]])).tolist() == [[0, 0, 1, 1], [0, 0, 0, 1]]
    random = np.random.default_rng(0)
    start, owner = random.integers(9, size=30), random.integers(30, size=50)
    bounds = start[owner] + np.sort(random.integers(21, size=(2, 50)), axis=0)
    covers = Ranges(owner, *bounds).take(bounds[0] < bounds[1])

    def places(ranges):
        return [(own, place) for own, a, b in zip(*ranges, strict=True) for place in range(a, b)]

    whole = places((range(30), start, start + 20))
    assert places(uncovered(start, start + 20, covers)) == sorted(set(whole) - set(places(covers)))
