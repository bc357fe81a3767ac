"""The words that lie nearest to a misspelling in the embedding, by the paper's method or by ours."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from classifier.compiled.kpca import Projection, Scaling
from classifier.compiled.nearest import nearest
from classifier.model.store import Arrays
from classifier.strings.embedding import Embedding, Kernel
from classifier.strings.lookup import nearest_in_bulk
from classifier.strings.representatives import commonest, evenly
from classifier.strings.similarities import Kondrak, Similarity, SpacedSeeds

_WORDS_IN_A_CELL = 400
_CELLS_SEARCHED = 32
_COMMON_WORDS = 6000
_NO_LETTER = re.compile(r"[\W_]")


def skeleton(word: str) -> str:
    """Without case, accents and punctuation, which writers get wrong most, and with its ends marked."""
    return f" {_NO_LETTER.sub('', unicodedata.normalize('NFKD', word.casefold()))} "


def pack(lines: Sequence[str]) -> np.ndarray:
    return np.frombuffer("".join(f"{line}\n" for line in lines).encode(), np.uint8)


def unpack(array: np.ndarray) -> list[str]:
    return array.tobytes().decode().split("\n")[:-1]


class _Space:
    similarity: Similarity
    kernel: Kernel

    def __init__(self, arrays: Arrays) -> None:
        self.arrays = arrays
        rows = self.similarity.against(unpack(arrays["representatives"]))
        self.embed = Embedding(rows, self.kernel, Projection(arrays["projection"], arrays["offset"]))

    @classmethod
    def _fit(cls, chosen: list[str], dimensions: int, scaling: Scaling) -> Any:
        rows = cls.similarity.against(chosen)
        matrix, offset = Embedding.fit(rows, rows(chosen), cls.kernel, dimensions, scaling).projection
        return cls(
            {"representatives": pack(chosen), "projection": matrix.astype(np.float32), "offset": offset}
        )


class PaperSpace(_Space):
    """Kondrak's bigram similarity, squared, to the 3,000 commonest words, in 2,000 dimensions."""

    similarity, kernel = Kondrak(2), Kernel("poly", 2)

    @classmethod
    def build(cls, words: list[str], counts: Counter[str], threads: int | None) -> Arrays:
        space = cls._fit(commonest(Counter({word: counts[word] for word in words}), 3000), 2000, "eigenvalue")
        vectors = space.embed(words, threads, np.float16, np.matmul)
        return {**space.arrays, "words": pack(words), "vectors": vectors}

    def nearest(self, words: Sequence[str], count: int) -> tuple[np.ndarray, np.ndarray]:
        return nearest_in_bulk(self.arrays["vectors"], self.embed(words), count)


class DefaultSpace(_Space):
    """Skeletons by their letters and near pairs of letters. Only the cells around a query are searched."""

    similarity, kernel = SpacedSeeds(("1", "11", "101"), classes=()), Kernel()

    @classmethod
    def build(cls, words: list[str], counts: Counter[str], threads: int | None) -> Arrays:
        from sklearn.cluster import MiniBatchKMeans

        skeletons = list(map(skeleton, words))
        space = cls._fit(evenly(sorted(set(skeletons)), 1000), 128, "sqrt")
        vectors = _directions(space.embed(skeletons, threads))
        size = len(words) // _WORDS_IN_A_CELL + 1
        cells = MiniBatchKMeans(size, init="random", n_init=1, max_iter=2, batch_size=4096, random_state=0)
        with threadpool_limits(1):  # So that the model is the same on any number of cores.
            cell = cells.fit_predict(vectors.astype(np.float32))
        # Frequency lists are often in lower case throughout.
        count = np.array([counts[word] or counts[word.lower()] for word in words], np.float64)
        # A slip moves a short word far. So the commonest stand before the cells, and are always searched.
        common = np.argsort([-counts[word] for word in words], kind="stable")[:_COMMON_WORDS]
        cell[common[count[common] > 0]] = -1
        order = np.argsort(cell, kind="stable")
        return {
            **space.arrays,
            "words": pack([words[number] for number in order]),
            "skeletons": pack([skeletons[number] for number in order]),
            "counts": count[order],
            "vectors": vectors[order],
            "centres": cells.cluster_centers_.round().astype(np.int8),
            "cell_starts": np.searchsorted(cell[order], np.arange(size + 1)),
        }

    def nearest(self, words: Sequence[str], count: int) -> tuple[np.ndarray, np.ndarray]:
        """`count` of the commonest words, and then as many of the others."""
        queries, centres = _directions(self.embed(list(map(skeleton, words)))), self.arrays["centres"]
        cells = nearest(centres, queries, min(_CELLS_SEARCHED, len(centres)))[0]
        vectors, starts = self.arrays["vectors"], self.arrays["cell_starts"]
        common = nearest(vectors[: starts[0]], queries, count)
        others = nearest(vectors, queries, count, starts[cells[..., None] + [0, 1]])
        return np.hstack([common[0], others[0]]), np.hstack([common[1], others[1]]) / 127


def _directions(vectors: np.ndarray) -> np.ndarray:
    vectors *= 127 / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
    return vectors.round().astype(np.int8)
