"""How samples differ in their families. In every matrix, rows are families and columns are samples."""

from typing import NamedTuple

import numpy as np

FALSE_DISCOVERY_RATE = 0.05
# These three keep the clustering of a thousand samples within a fraction of a second.
_TELLING_FAMILIES = 2_000  # That place the samples.
_STRETCHES = 64  # Runs of like samples, over which a family's presence is averaged.
_ANCHORS = 600  # Patterns of presence that are clustered. Each other one joins the nearest of them.


class Tree(NamedTuple):
    leaves: np.ndarray  # In the order of drawing.
    joins: np.ndarray  # SciPy's linkage matrix.


class Differences(NamedTuple):
    """The families that vary among the samples of two groups, the clearest difference first."""

    families: np.ndarray
    p: np.ndarray
    q: np.ndarray
    best_q: float  # What groups of these sizes could reach at all.


def spread(present: np.ndarray) -> dict[str, np.ndarray]:
    """Which families are in every sample, in several, and in one."""
    holders = np.count_nonzero(present, axis=1)
    core = holders == present.shape[1]
    return {"core": core, "shared": ~core & (holders > 1), "unique": ~core & (holders == 1)}


def only_near_misses(present: np.ndarray, near: np.ndarray) -> np.ndarray:
    """The families for which every sample that lacks them has a near miss."""
    return (present | near).all(axis=1) & ~present.all(axis=1)


def cluster_samples(present: np.ndarray) -> Tree:
    """By average linkage, on the number of families that one of two samples has and the other lacks."""
    telling = np.argsort(abs(present.mean(axis=1) - 0.5), kind="stable")[:_TELLING_FAMILIES]
    return _tree(present[telling].T.astype(np.float32))


def order_families(present: np.ndarray) -> np.ndarray:
    """Families with like patterns side by side. The samples must be in their clustered order."""
    if len(present) < 2:
        return np.arange(len(present))
    cuts = np.unique(np.linspace(0, present.shape[1], _STRETCHES + 1).astype(int))
    shares = (np.add.reduceat(present, cuts[:-1], axis=1, dtype=np.int32) / np.diff(cuts)).astype(np.float32)
    patterns, pattern = np.unique(shares, axis=0, return_inverse=True)
    anchors = patterns[:: -(-len(patterns) // _ANCHORS)]
    nearest = _distances(patterns, anchors[_tree(anchors).leaves]).argmin(axis=1)
    return np.lexsort((pattern, nearest[pattern]))


def differences(present: np.ndarray, first: np.ndarray, second: np.ndarray) -> Differences:
    """Fisher's exact test of presence, two-sided, with Benjamini and Hochberg's correction."""
    sizes = len(first), len(second)
    a, b = (np.count_nonzero(present[:, group], axis=1) for group in (first, second))
    families = np.flatnonzero((a + b > 0) & (a + b < sum(sizes)))  # The others could show nothing.
    a, b = a[families], b[families]
    p = _fisher(a, b, *sizes)
    order = np.lexsort((-abs(a / sizes[0] - b / sizes[1]), p))
    scaled = p[order] * len(p) / np.arange(1, len(p) + 1)
    q = np.minimum.accumulate(scaled[::-1])[::-1]
    best = _fisher(np.array([sizes[0]]), np.array([0]), *sizes)[0]
    return Differences(families[order], p[order], q, float(best))


def _fisher(a: np.ndarray, b: np.ndarray, first: int, second: int) -> np.ndarray:
    """SciPy's takes a millisecond a family. Here, those with equally many holders share the work."""
    log_factorial = np.append(0, np.log(np.arange(1, first + second + 1)).cumsum())
    p = np.empty(len(a))
    for holders in np.unique(a + b).tolist():
        x = np.arange(max(0, holders - second), min(first, holders) + 1)
        logs = -log_factorial[[x, first - x, holders - x, second - holders + x]].sum(axis=0)
        ways = np.exp(logs - logs.max())
        rarest_first, own = np.sort(ways), a + b == holders
        as_rare = rarest_first.searchsorted(ways[a[own] - x[0]] * (1 + 1e-7), "right")
        p[own] = (sums := rarest_first.cumsum())[as_rare - 1] / sums[-1]
    return p


def _tree(points: np.ndarray) -> Tree:
    from scipy.cluster.hierarchy import leaves_list, linkage  # Slow to import.
    from scipy.spatial.distance import squareform

    if len(points) < 2:
        return Tree(np.arange(len(points)), np.empty((0, 4)))
    joins = linkage(squareform(_distances(points, points), checks=False), "average")
    return Tree(leaves_list(joins), joins)


def _distances(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Squared."""
    return np.maximum((points**2).sum(axis=1)[:, None] + (others**2).sum(axis=1) - 2 * points @ others.T, 0)
