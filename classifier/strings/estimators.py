"""The framework as a scikit-learn transformer and classifier."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from Bio.Seq import MutableSeq, Seq
from Bio.SeqRecord import SeqRecord
from sklearn.base import BaseEstimator, ClassifierMixin, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from classifier.compiled.kpca import Scaling
from classifier.errors import InputError
from classifier.strings.embedding import Embedding, Kernel
from classifier.strings.lookup import majority, nearest_in_bulk
from classifier.strings.representatives import commonest, largest_families, shortest_of_families
from classifier.strings.similarities import similarity_of


@dataclass(repr=False, eq=False)
class RatVec(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Turns strings into vectors, by kernel PCA on their similarities to a few representatives.

    similarity: "common", "kondrak" (both over n-grams of `n` letters), "alignment", "seeds", an object
        from `classifier.strings.similarities`, or a function of two strings.
    kernel: "linear" (the similarity s), "poly" (s to the power `h`) or "rbf" (exp(-h (1 - s)²)).
    representatives: "commonest" strings, the "shortest" of each of the largest classes, the largest
        classes as whole "families", or a list of strings. A rule chooses up to `n_representatives`.
    n_components: the most dimensions. Only those with a positive eigenvalue are kept.
    scaling: "sqrt" divides eigenvectors by √λ, as textbooks do; "eigenvalue" by λ, as the paper does.
    threads: None is every core. Results do not depend on it.
    """

    similarity: str | Callable[[str, str], float] = "common"
    _: KW_ONLY
    n: int = 2
    kernel: str = "linear"
    h: float = 2
    representatives: str | Sequence[str] = "commonest"
    n_representatives: int = 1000
    n_components: int = 25
    scaling: Scaling = "sqrt"
    threads: int | None = 1

    def fit(self, X: Any, y: Any = None) -> Self:
        if self.scaling not in ("sqrt", "eigenvalue"):
            raise InputError(f"There is no scaling {self.scaling!r}. Choose from sqrt, eigenvalue.")
        check_consistent_length(strings := _strings(X), y)
        similarity, kernel = similarity_of(self.similarity, self.n), Kernel(self.kernel, self.h)
        self.representatives_ = chosen = self._choose(strings, y)
        if not chosen or self.n_representatives < 1:
            raise InputError("Fitting needs at least one representative.")
        if isinstance(chosen[0], list):
            rows, among = similarity.against_families(chosen)
        else:
            among = (rows := similarity.against(chosen))(chosen)
        self.embedding_ = Embedding.fit(rows, among, kernel, self.n_components, self.scaling)
        self._n_features_out = len(self.embedding_.projection.offset)
        return self

    def transform(self, X: Any) -> np.ndarray:
        return self._vectors(X)

    def fit_transform(self, X: Any, y: Any = None) -> np.ndarray:
        strings = _strings(X)  # An iterator, such as Biopython's parser, can be read only once.
        return self.fit(strings, y)._vectors(strings)

    def _vectors(self, X: Any) -> np.ndarray:
        """Always an array. scikit-learn wraps `transform`, which can then give a table with X's index."""
        check_is_fitted(self)
        return self.embedding_(_strings(X), self.threads, np.float64)

    def _choose(self, strings: list[str], labels: Any) -> list[Any]:
        rule, count = self.representatives, self.n_representatives
        if not isinstance(rule, str):
            return _strings(rule)
        if rule == "commonest":
            return commonest(Counter(strings), count)
        if rule not in ("shortest", "families"):
            raise InputError(f"There is no rule {rule!r}. Choose from commonest, shortest, families.")
        if labels is None:
            raise InputError(f"The rule {rule!r} needs a label for each string: call fit(X, y).")
        return (shortest_of_families if rule == "shortest" else largest_families)(strings, labels, count)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags


@dataclass(repr=False, eq=False, kw_only=True)
class RatVecClassifier(ClassifierMixin, RatVec):
    """Gives a string the commonest class of its `n_neighbors` nearest vectors; in a tie, the nearer one's.

    The other parameters are those of `RatVec`.
    """

    n_neighbors: int = 1

    def fit(self, X: Any, y: Any = None) -> Self:
        check_classification_targets(y := column_or_1d(y))
        super().fit(strings := _strings(X), y)
        self.classes_, self.labels_ = np.unique(y, return_inverse=True)
        self.vectors_ = self.embedding_(strings, self.threads)
        return self

    def kneighbors(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        """The distances to the nearest training strings, and their indices."""
        vectors = self._vectors(X)
        if not 1 <= self.n_neighbors <= len(self.labels_):
            raise InputError(f"n_neighbors must be from 1 to {len(self.labels_)}, the number of strings.")
        return nearest_in_bulk(self.vectors_, vectors, self.n_neighbors)[::-1]

    def predict(self, X: Any) -> np.ndarray:
        indices = self.kneighbors(X)[1]
        return self.classes_[majority(self.labels_[indices])]

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each class's share of the neighbours."""
        indices = self.kneighbors(X)[1]
        votes = np.zeros((len(indices), len(self.classes_)))
        np.add.at(votes, (np.arange(len(indices))[:, None], self.labels_[indices]), 1)
        return votes / self.n_neighbors


def _strings(X: Any) -> list[str]:
    """From a list, array or single column of strings, or of Biopython sequences or records."""
    if len(getattr(X, "shape", ())) == 2:
        X = column_or_1d(np.asarray(X, object))
    items = (
        [None] if isinstance(X, str) else [item.seq if isinstance(item, SeqRecord) else item for item in X]
    )
    if not all(isinstance(item, str | Seq | MutableSeq) for item in items):
        raise InputError("Give a list of strings, or of Biopython sequences or records, with none missing.")
    return list(map(str, items))
