import numpy as np
import pytest
from Bio.Align import PairwiseAligner, substitution_matrices

from classifier.align import alignments, bands
from classifier.align.alignments import align, stretches
from classifier.align.bands import align_relatives
from classifier.align.blosum import BLOSUM62
from classifier.align.scoring import room_for_table, unfold
from classifier.align.targets import Profiles, Targets
from classifier.compiled.jit import kernel
from classifier.core.layout import PROFILE_SCORES
from classifier.core.sequences import AMINO_ACIDS, BACKGROUND, CODE, Sequences
from tests.classifier.made_up import mutated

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
    return Sequences.of(left), Targets.of_proteins(Sequences.of(right), BLOSUM62), each, each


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
    assert scores(align_relatives(*prepared(left, right)), 3) == list(map(BIOPYTHON.score, left, right))


def test_a_giant_protein_does_not_overflow():
    protein = random_protein(np.random.default_rng(2), 35_000)
    found = align_relatives(*prepared([protein], [protein + "X" * 40]))
    assert scores(found, 1) == [sum(BIOPYTHON.substitution_matrix[a][a] for a in protein)]


def test_a_range_is_carried_across_a_gap():
    random = np.random.default_rng(3)
    a, b = "W" + random_protein(random, 98) + "W", "C" + random_protein(random, 98) + "C"
    queries, targets, *pairs = prepared([a + "G" * 20 + b], [a + b])
    found = align(queries, targets, *pairs)
    part = stretches(queries, targets, found, np.array([100]), np.array([200]))
    assert np.ravel(part).tolist() == [120, 220, 100, BIOPYTHON.score(b, b), 0, 0]
    whole = stretches(queries, targets, found, np.array([0]), np.array([200]))
    assert (whole.gap_start[0], whole.gap_end[0]) == (100, 120)


def plain_alignment(text, scores):
    """The best local score against a row of scores for each column. X scores -1."""
    best, cells, down = 0, [0] * (len(scores) + 1), [0] * (len(scores) + 1)
    for letter in text:
        above, cells, across = cells, [0], 0
        for column, row in enumerate(scores, 1):
            down[column], across = max(down[column], above[column] - 11) - 1, max(across, cells[-1] - 11) - 1
            own = -1 if letter == "X" else row[AMINO_ACIDS.index(letter)]
            cells.append(max(0, above[column - 1] + own, down[column], across))
        best = max(best, *cells)
    return best


def test_profiles_score_as_they_were_stored():
    random, lengths = np.random.default_rng(0), [1, 31, 127, 128, 129, 5]
    centres = Sequences.of([random_protein(random, length) for length in lengths])
    profiles, tables = Profiles.blank(centres), [random.integers(-12, 13, (n, 20)) - 2 for n in lengths]
    for number, table in enumerate(tables):
        profiles.put(number, table)
    tables = [table.clip(PROFILE_SCORES[0], PROFILE_SCORES[-1]).tolist() for table in tables]
    texts = [random_protein(random, 40) + "X" + random_protein(random, 20) for _ in lengths]
    queries, targets, each = Sequences.of(texts), Targets.of_profiles(profiles), np.arange(len(lengths))
    found = align(queries, targets, each, each)
    assert found.table["score"].tolist() == list(map(plain_alignment, texts, tables))
    # Without its first column, an alignment is scored residue by residue.
    table = found.table[found.blocks[found.table["last_block"] - 1, 2] > 1]
    part = stretches(
        queries, targets, found._replace(table=table), table["target_start"] + 1, table["target_end"]
    )
    lost = [
        tables[target][column][AMINO_ACIDS.index(texts[target][row])]
        for target, row, column in table[["target", "query_start", "target_start"]].tolist()
    ]
    assert len(lost) > 2 and (table["score"] - part.score).tolist() == lost


@kernel
def score_diagonals(letters: np.ndarray, targets: Targets, target: int, room: tuple):
    return bands._score_diagonals(letters, unfold(targets, target, room.table), room)


def test_each_diagonal_scores_its_best_stretch():
    left, right = random_pairs(7, 25)
    _, targets, *_ = prepared(left, right)
    room = bands._Room(room_for_table(1000), np.zeros(1000, np.int64), np.zeros(2000, np.int16))
    for number, (query, target) in enumerate(zip(left, right, strict=True)):
        peak = score_diagonals(np.frombuffer(query.encode(), np.uint8), targets, number, room)
        now, best = np.zeros((2, len(query) + len(target) - 1), int)
        for row, letter in enumerate(query):
            own = slice(len(query) - 1 - row, len(now) - row)
            now[own] = np.maximum(now[own] + BLOSUM62[CODE[ord(letter)], CODE[list(target.encode())]], 0)
            best = np.maximum(best, now)
        ours, modest = room.scores[: len(best)], best <= 128
        assert ours[modest].tolist() == best[modest].tolist()
        assert (ours >= np.minimum(best, 255)).all() and peak == ours.argmax()


def test_bands_hold_nearly_every_good_alignment():
    left, right = random_pairs(8, 400)
    full, banded = (np.array(scores(each(*prepared(left, right)), 400)) for each in (align, align_relatives))
    good = full >= 100
    assert good.sum() > 100 and np.mean(banded[good] == full[good]) > 0.9
    assert (banded[good] >= 0.8 * full[good]).all()


def test_close_proteins_of_about_one_length_need_one_diagonal():
    random = np.random.default_rng(6)
    left = [random_protein(random, 200) for _ in range(60)]
    right = [mutated(protein, 0.1, number)[number % 3 * 4 :] for number, protein in enumerate(left)]
    left.append(left[0])
    right.append(left[0][:80] + left[0][83:110] + "WWW" + left[0][110:])  # Two gaps that cancel.
    found = align_relatives(*prepared(left, right))
    assert scores(found, 61) == list(map(BIOPYTHON.score, left, right))
    assert (found.table["low"] == found.table["high"]).tolist() == [True] * 60 + [False]


def test_a_giant_repeat_is_aligned_on_its_longest_diagonal_only():
    repeat = random_protein(np.random.default_rng(4), 90) * 200
    found = align_relatives(*prepared([repeat], [repeat + "A" * 40])).table[0]
    assert found["pairs"] == len(repeat) and found["high"] - found["low"] < 1000
