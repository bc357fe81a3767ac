"""Reading stored alignments as neighbours."""

from itertools import pairwise

import numpy as np

from classifier.core.ragged import expand, offsets
from classifier.model import Model
from classifier.output.predictions import Neighbour


def summaries(model: Model, hits: np.ndarray, lengths: np.ndarray) -> list[list]:
    """A column each of the hits' ids, families, identities, coverages, E-values and distances."""
    owner, domain = model.proteins.domains_of(hits["target"])
    ids = [model.families[number].id for number in model.proteins.domains["family"][domain].tolist()]
    cuts = np.searchsorted(owner, np.arange(len(hits) + 1)).tolist()
    return [
        model.proteins.ids.texts(hits["target"]),
        [tuple(dict.fromkeys(ids[first:last])) for first, last in pairwise(cuts)],
        identities(hits).tolist(),
        coverages(hits, lengths).tolist(),
        evalues(hits),
        hits["distance"].tolist(),
    ]


def neighbours(model: Model, hits: np.ndarray, blocks: np.ndarray, lengths: np.ndarray) -> list[Neighbour]:
    texts, gaps = cigars(hits, blocks)
    numbers = hits["bits"], *ranges(hits), _columns(hits), hits["pairs"] - hits["matches"], gaps
    columns = (
        *summaries(model, hits, lengths),
        *(each.tolist() for each in numbers),
        texts,
        hits["target"].tolist(),
        hits["by_profile"].tolist(),
    )
    return list(map(Neighbour._make, zip(*columns, strict=True)))


def ranges(hits: np.ndarray) -> tuple[np.ndarray, ...]:
    """On the query and on the target, 1-based and inclusive."""
    return hits["query_start"] + 1, hits["query_end"], hits["start"] + 1, hits["end"]


def identities(hits: np.ndarray) -> np.ndarray:
    return _percent(hits["matches"], _columns(hits))


def coverages(hits: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """`lengths` are the records'."""
    return _percent(hits["query_end"] - hits["query_start"], lengths[hits["record"]])


def evalues(hits: np.ndarray) -> list[float]:
    return [float(f"{evalue:.2e}") for evalue in hits["evalue"].tolist()]


def cigars(hits: np.ndarray, blocks: np.ndarray) -> tuple[list[str], np.ndarray]:
    """Each hit's CIGAR string, and how many gaps it opens."""
    counts = hits["last_block"] - hits["first_block"]
    (owner, place), bounds = expand(np.zeros_like(counts), counts), offsets(counts)
    own = blocks[hits["last_block"][owner] - 1 - place]
    # The insertion and the deletion before each block, and then its pairs.
    steps = own.copy()
    steps[1:, :2] -= own[:-1, :2] + own[:-1, 2:]
    steps[place == 0, :2] = 0
    block, kind = np.nonzero(steps)
    distinct, which = np.unique(3 * steps[block, kind] + kind, return_inverse=True)
    words = np.array([f"{step // 3}{'IDM'[step % 3]}" for step in distinct.tolist()], object)[which].tolist()
    cuts = np.searchsorted(block, bounds)
    return ["".join(words[a:b]) for a, b in pairwise(cuts.tolist())], np.diff(cuts) - counts


def _columns(hits: np.ndarray) -> np.ndarray:
    return hits["query_end"] - hits["query_start"] + hits["end"] - hits["start"] - hits["pairs"]


def _percent(parts: np.ndarray, wholes: np.ndarray) -> np.ndarray:
    return np.round(1000.0 * parts / np.maximum(wholes, 1)) / 10
