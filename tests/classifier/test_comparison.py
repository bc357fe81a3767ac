import numpy as np
import pytest
from scipy.stats import false_discovery_control, fisher_exact

from classifier.output import comparison


def test_families_are_core_shared_or_unique_and_near_misses_explain_some():
    present = np.array([[1, 1, 1], [1, 1, 0], [0, 1, 0], [1, 0, 0]], bool)
    near = np.array([[1, 0, 0], [0, 0, 1], [1, 0, 0], [0, 1, 1]], bool)
    sets = {name: np.flatnonzero(mask).tolist() for name, mask in comparison.spread(present).items()}
    assert sets == {"core": [0], "shared": [1], "unique": [2, 3]}
    assert comparison.only_near_misses(present, near).tolist() == [False, True, False, True]


@pytest.mark.parametrize(("first", "second"), [(1, 1), (5, 5), (3, 14), (400, 600)])
def test_differences_equal_scipys(first, second):
    random = np.random.default_rng(first)
    shares = np.repeat(random.random((60, 2)).round(1), (first, second), axis=1)
    present = random.random(shares.shape) < shares
    found = comparison.differences(present, np.arange(first), first + np.arange(second))
    assert sorted(found.families) == [n for n, row in enumerate(present) if row.any() and not row.all()]
    counts = [(row[:first].sum(), row[first:].sum()) for row in present[found.families]]
    p = [fisher_exact([[a, first - a], [b, second - b]]).pvalue for a, b in counts]
    assert found.p == pytest.approx(p, rel=1e-6, abs=0)
    assert found.q == pytest.approx(false_discovery_control(p), rel=1e-6, abs=0)
    assert found.best_q == pytest.approx(fisher_exact([[first, 0], [0, second]]).pvalue)


@pytest.mark.parametrize(("samples", "families"), [(9, 90), (300, 2400)])
def test_clustering_brings_kinds_of_samples_and_their_families_together(samples, families):
    random = np.random.default_rng(0)
    sample_kind, family_kind = random.permutation(samples) % 3, random.permutation(families) % 3
    present = (family_kind[:, None] == sample_kind) ^ (random.random((families, samples)) < samples / 6000)
    leaves = comparison.cluster_samples(present).leaves
    order = comparison.order_families(present[:, leaves])
    assert sorted(order) == list(range(families))
    assert np.count_nonzero(np.diff(sample_kind[leaves])) == 2
    assert np.count_nonzero(np.diff(family_kind[order])) == 2


@pytest.mark.parametrize("present", [np.zeros((0, 2), bool), np.ones((3, 2), bool)])
def test_samples_that_do_not_differ_can_be_compared(present):
    assert sorted(comparison.cluster_samples(present).leaves) == [0, 1]
    assert len(comparison.order_families(present)) == len(present)
    assert not len(comparison.differences(present, np.array([0]), np.array([1])).families)
