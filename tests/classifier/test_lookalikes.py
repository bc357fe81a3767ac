import numpy as np
import pytest

from classifier.output import lookalikes

LETTERS = np.array(list("ACDEFGHIKLMNPQRSTVWY"))


def grouped(sequences):
    return lookalikes.group(lookalikes.sketch(sequences), np.array(list(map(len, sequences))))


@pytest.mark.parametrize(
    ("identity", "least", "most"), [(1, 1, 1), (0.95, 0.99, 1), (0.9, 0.9, 1), (0.6, 0, 0.01)]
)
def test_lookalikes_are_those_of_about_85_percent_identity_or_more(identity, least, most):
    random = np.random.default_rng(0)
    originals = [random.integers(20, size=length) for length in random.integers(60, 900, 300)]
    changed = [
        (each + random.integers(1, 20, len(each)) * (random.permutation(len(each)) >= identity * len(each)))
        % 20
        for each in originals
    ]
    first, second = grouped(["".join(LETTERS[each]) for each in originals + changed]).reshape(2, -1)
    assert len(set(first)) == len(originals)
    assert least <= np.mean(first == second) <= most


def test_fragments_and_skipped_records_are_nobodys_lookalikes():
    whole = "".join(np.random.default_rng(0).choice(LETTERS, 300))
    groups = grouped([whole, "", whole[:200], "", "MKV", whole[5:]])
    assert len(set(groups)) == 5
    assert groups[0] == groups[-1]


def test_a_protein_lacks_the_families_that_only_its_lookalikes_have():
    pairs = np.array([(0, 4), (0, 7), (1, 2), (3, 7)]).T
    lacking = lookalikes.lacking(np.array([5, 1, 5, 5, 0]), *pairs)
    assert np.transpose(lacking).tolist() == [[2, 4], [2, 7], [3, 4]]
