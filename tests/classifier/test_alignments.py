import numpy as np
import pytest
from Bio.Align import PairwiseAligner, substitution_matrices

from classifier.align import alignments
from classifier.align.alignments import align, stretches
from classifier.align.bands import align_whole
from classifier.align.blosum import BLOSUM62
from classifier.align.scoring import score_tables
from classifier.core.sequences import AMINO_ACIDS, BACKGROUND, Sequences

BIOPYTHON = PairwiseAligner(
    mode="local",
    substitution_matrix=substitution_matrices.load("BLOSUM62"),
    open_gap_score=-12,
    extend_gap_score=-1,
)


def random_protein(random, length):
    return "".join(random.choice(list(AMINO_ACIDS), length, p=BACKGROUND))


def relative(random, protein, changed):
    letters = [random.choice(list(AMINO_ACIDS + "X")) if random.random() < changed else a for a in protein]
    for _ in range(random.integers(4)):
        place, length = random.integers(len(letters) + 1), random.integers(1, 70)
        letters[place : place + length * random.integers(2)] = random_protein(
            random, length * random.integers(2)
        )
    return "".join(letters) or "W"


def random_pairs(seed, count=150):
    random = np.random.default_rng(seed)
    left = [random_protein(random, random.choice([1, 2, 31, 32, 33, 64, 150, 400])) for _ in range(count)]
    return left, [relative(random, protein, random.random()) for protein in left]


def prepared(left, right):
    each = np.arange(len(left))
    return Sequences.of(left), score_tables(Sequences.of(right), BLOSUM62), each, each


def scores(found, count):
    return np.bincount(found.table["query"], found.table["score"], count).tolist()


@pytest.mark.parametrize("cells", [1 << 22, 1], ids=["whole", "in slabs"])
@pytest.mark.parametrize("seed", range(3))
def test_scores_equal_biopythons_and_paths_earn_them(seed, cells, monkeypatch):
    monkeypatch.setattr(alignments, "_MATRIX_CELLS", cells)
    left, right = random_pairs(seed)
    queries, targets, *pairs = prepared(left, right)
    found = align(queries, targets, *pairs)
    assert scores(found, len(left)) == list(map(BIOPYTHON.score, left, right))
    for pair in found.table:
        query, target, earned, matches, end = left[pair["query"]], right[pair["target"]], 0, 0, None
        for row, column, length in found.blocks[pair["first_block"] : pair["last_block"]][::-1]:
            for a, b in zip(query[row : row + length], target[column : column + length], strict=True):
                earned += BIOPYTHON.substitution_matrix[a][b]
                matches += a == b
            earned -= sum(11 + gap for gap in (row - end[0], column - end[1]) if gap) if end else 0
            end = row + length, column + length
        assert (earned, matches, *(end or (0, 0))) == pair[
            ["score", "matches", "query_end", "target_end"]
        ].item()


def test_a_band_never_scores_more_than_the_whole_matrix():
    left, right = random_pairs(5)
    low = np.random.default_rng(0).integers(-100, 40, len(left))
    banded = scores(align(*prepared(left, right), (low, low + 40)), len(left))
    assert all(
        0 <= ours <= best for ours, best in zip(banded, map(BIOPYTHON.score, left, right), strict=True)
    )
    assert max(banded) > 500


def test_relatives_with_long_gaps_get_their_best_alignment():
    random = np.random.default_rng(1)
    a, b, c, d = (random_protein(random, 120) for _ in range(4))
    left, right = [a + b, a + b + c, a + b], [a + b, b + c + d, a + c + b]
    assert scores(align_whole(*prepared(left, right)), 3) == list(map(BIOPYTHON.score, left, right))


def test_a_giant_protein_does_not_overflow():
    protein = random_protein(np.random.default_rng(2), 35_000)
    found = align_whole(*prepared([protein], [protein]))
    assert scores(found, 1) == [sum(BIOPYTHON.substitution_matrix[a][a] for a in protein)]


def test_a_range_is_carried_across_a_gap():
    random = np.random.default_rng(3)
    a, b = "W" + random_protein(random, 98) + "W", "C" + random_protein(random, 98) + "C"
    queries, targets, *pairs = prepared([a + "G" * 20 + b], [a + b])
    found = align(queries, targets, *pairs)
    part = stretches(queries, targets, found, "target", np.array([100]), np.array([200]))
    assert np.ravel(part).tolist() == [120, 220, 100, BIOPYTHON.score(b, b), 0, 0]
    whole = stretches(queries, targets, found, "target", np.array([0]), np.array([200]))
    assert (whole.gap_start[0], whole.gap_end[0]) == (100, 120)
