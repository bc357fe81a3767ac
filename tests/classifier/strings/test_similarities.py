import random
from collections import Counter
from math import log1p, sqrt

import numpy as np
import pytest
from rapidfuzz.distance import LCSseq

from classifier.errors import InputError
from classifier.strings.similarities import CommonNGrams, GlobalAlignment, Kondrak, SpacedSeeds


def strings(letters, count, seed):
    """Lengths lie around the edges of machine words."""
    draw = random.Random(seed)
    lengths = draw.choices([0, 1, 2, 7, 62, 63, 64, 65, 127, 128, 300], k=count)
    return ["".join(draw.choices(letters, k=length)) for length in lengths]


def grams(string, n):
    return [f" {string} "[start : start + n] for start in range(len(string) + 3 - n)]


@pytest.mark.parametrize("letters", ["A", "AB", "ACDEFGHIKLMNPQRSTVWY", "aé字😀\0 "])
@pytest.mark.parametrize("n", [1, 2, 3, 14])
@pytest.mark.parametrize(
    ("similarity", "shared"), [(Kondrak, LCSseq.similarity), (CommonNGrams, lambda a, b: len({*a} & {*b}))]
)
def test_ngram_similarities_equal_their_definitions(similarity, shared, n, letters):
    queries, others = strings(letters, 12, 0), strings(letters, 70, 1)
    rows, columns = ([grams(string, n) for string in group] for group in (queries, others))
    expected = [[shared(a, b) / max(len(a), len(b), 1) for b in columns] for a in rows]
    assert similarity(n).against(others)(queries).tolist() == expected


def test_seed_similarity_is_the_weighted_cosine_with_each_family():
    def seeds(string):
        string = string.replace("C", "B")
        return {string[i : i + 2] for i in range(len(string) - 1)} | {
            f"{string[i]}.{string[i + 2 : i + 4]}" for i in range(len(string) - 3)
        }

    def unit(counts):
        vector = {seed: sqrt(count) * log1p(3 / max(spread[seed], 1)) for seed, count in counts.items()}
        return Counter({seed: value / np.linalg.norm([*vector.values()]) for seed, value in vector.items()})

    def cosines(vectors):
        return [[sum(a[seed] * unit(b)[seed] for seed in a) for b in pooled] for a in map(unit, vectors)]

    families = [["ABDDA", "ACDDE", "E"], ["EEEEA"], ["DABEA", "DDE"]]
    queries = ["", "ACDD", "ABDDEEEAXY", "DDEDDE"]
    pooled = [Counter(seed for member in family for seed in seeds(member)) for family in families]
    spread = Counter(seed for counts in pooled for seed in counts)
    rows, among = SpacedSeeds(("11", "1011"), ("BC",)).against_families(families)
    assert np.allclose(rows(queries), cosines(Counter(seeds(query)) for query in queries))
    assert np.allclose(among, cosines(pooled))


def test_other_similarities_take_the_mean_over_a_family():
    similarity = Kondrak()
    rows, among = similarity.against_families([["abc", "abd"], ["xbc"]])
    assert rows(["ab"])[0, 0] == (similarity("ab", "abc") + similarity("ab", "abd")) / 2
    assert among[0, 1] == among[1, 0] == (similarity("xbc", "abc") + similarity("xbc", "abd")) / 2


def test_global_alignment_pays_for_gaps_at_the_ends_too():
    assert GlobalAlignment()("WWC", "WW") == (11 + 11 - 12) / (11 + 11 + 9)
    assert GlobalAlignment("NUC.4.4", 0, 2)("ACGT", "AGT") == (15 - 2) / 20
    assert GlobalAlignment()("WUW", "WXW") == 1
    assert GlobalAlignment()("", "W") == 0
    with pytest.raises(InputError, match="no 'w'"):
        GlobalAlignment()("w", "W")
