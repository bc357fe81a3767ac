import copy
import random
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord
from sklearn import config_context
from sklearn.compose import make_column_transformer
from sklearn.decomposition import KernelPCA
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from classifier import RatVec, RatVecClassifier
from classifier.compiled.nearest import nearest
from classifier.errors import InputError
from classifier.strings.lookup import majority, nearest_in_bulk
from classifier.strings.representatives import commonest
from classifier.strings.similarities import similarity_of

draw = random.Random(0)
ANCESTORS = {name: draw.choices("ACDEFGHIKLMNPQRSTVWY", k=60) for name in "xyz"}
LABELS = list("xyz" * 20)
STRINGS = [
    "".join(a if draw.random() > 0.1 else draw.choice(["", "W", "GP"]) for a in ANCESTORS[name])
    for name in LABELS
]


def shared_letters(first, second):
    return len({*first[:20]} & {*second[:20]}) / 20


@pytest.mark.parametrize("scaling", ["sqrt", "eigenvalue"])
@pytest.mark.parametrize(
    ("kernel", "compose"),
    [("linear", lambda s: s), ("poly", lambda s: s**3), ("rbf", lambda s: np.exp(-3 * (1 - s) ** 2))],
)
@pytest.mark.parametrize("similarity", ["common", "kondrak", "seeds", "alignment", shared_letters])
def test_vectors_equal_those_of_kernel_pca(similarity, kernel, compose, scaling):
    chosen, new = STRINGS[:15], STRINGS[15:25]
    rows = similarity_of(similarity).against(chosen)
    theirs = KernelPCA(4, kernel="precomputed").fit(compose(rows(chosen)))
    expected = theirs.transform(compose(rows(new))) / (
        1 if scaling == "sqrt" else np.sqrt(theirs.eigenvalues_)
    )
    ours = RatVec(similarity, kernel=kernel, h=3, representatives=chosen, n_components=4, scaling=scaling)
    vectors = ours.fit(STRINGS).transform(new)
    assert np.allclose(vectors * np.sign(vectors[0] * expected[0]), expected)


def test_an_indefinite_similarity_keeps_its_positive_part():
    def close_in_length(first, second):
        return float(abs(len(first) - len(second)) <= 1)

    words, centring = ["a" * length for length in range(1, 10)], np.eye(9) - 1 / 9
    values, axes = np.linalg.eigh(
        centring @ [[close_in_length(a, b) for a in words] for b in words] @ centring
    )
    vectors = RatVec(close_in_length, n_components=9).fit_transform(words)
    assert values.min() < -0.5
    assert np.allclose(vectors @ vectors.T, axes * np.maximum(values, 0) @ axes.T)


@pytest.mark.parametrize("rule", ["commonest", "shortest", "families"])
@pytest.mark.parametrize("similarity", ["kondrak", "seeds"])
def test_the_classifier_names_new_strings(similarity, rule):
    classifier = RatVecClassifier(similarity, representatives=rule, n_neighbors=3).fit(
        STRINGS[:30], LABELS[:30]
    )
    assert copy.deepcopy(classifier).predict(STRINGS[30:]).tolist() == LABELS[30:]
    assert classifier.classes_[classifier.predict_proba(STRINGS[30:]).argmax(axis=1)].tolist() == LABELS[30:]


def test_the_transformer_works_in_a_searched_pipeline():
    pipeline = make_pipeline(RatVec(n_components=2), KNeighborsClassifier(1))
    search = GridSearchCV(pipeline, {"ratvec__n": [70, 3]}, cv=2, error_score="raise").fit(STRINGS, LABELS)
    assert (search.best_params_, search.best_score_) == ({"ratvec__n": 3}, 1)
    assert search.best_estimator_[0].get_feature_names_out().tolist() == ["ratvec0", "ratvec1"]


def test_a_vector_depends_on_nothing_but_its_string():
    fitted = RatVec("seeds", threads=2).fit(STRINGS)
    vectors = fitted.transform(STRINGS * 10)
    assert (vectors[-1] == fitted.transform(STRINGS[-1:])).all()
    assert (vectors[:60] == RatVec("seeds").fit(STRINGS[::-1]).transform(STRINGS)).all()
    assert (vectors[:60] == fitted.transform(np.array(STRINGS)[:, None])).all()
    assert (vectors[0] == fitted.transform([Seq(STRINGS[0]), SeqRecord(Seq(STRINGS[0]))])).all()
    assert (vectors[:60] == RatVec("seeds").fit_transform(iter(STRINGS))).all()
    assert fitted.transform([]).shape == (0, 25)


def test_rules_take_the_shortest_of_the_largest_families_or_the_commonest():
    shortest = RatVec(representatives="shortest", n_representatives=2)
    assert shortest.fit(["aa", "b", "ccc", "dd", "eee", "f"], [1, 1, 2, 2, 2, 3]).representatives_ == [
        "dd",
        "b",
    ]
    assert commonest(Counter("zzabcdef"), 3) == ["z", "a", "d"]


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"similarity": "edit"}, "no similarity 'edit'"),
        ({"similarity": lambda a, b: None}, "finite number"),
        ({"similarity": "alignment", "kernel": "poly", "h": 0.5}, "whole h"),
        ({"kernel": "cubic"}, "no kernel"),
        ({"n": 0}, "at least one letter"),
        ({"n_components": 0}, "one dimension"),
        ({"scaling": "none"}, "no scaling"),
        ({"representatives": "families"}, "needs a label"),
        ({"representatives": []}, "one representative"),
        ({"representatives": ["a", None]}, "list of strings"),
    ],
)
def test_a_wrong_parameter_is_named(parameters, message):
    with pytest.raises(InputError, match=message):
        RatVec(**parameters).fit(STRINGS[:6])


def test_predicting_needs_fitting():
    with pytest.raises(NotFittedError):
        RatVecClassifier().predict(STRINGS)


@pytest.mark.parametrize(("size", "k"), [(2, 3), (2500, 1), (2500, 7)])
def test_the_bulk_search_equals_the_plain_one_even_in_ties(size, k):
    vectors, queries = np.split(
        np.random.default_rng(0).integers(9, size=(size + 1100, 4)) / np.float32(7) + 3, [size]
    )
    vectors, queries = vectors.astype(np.float32), queries.astype(np.float32)
    for ours, plain in zip(nearest_in_bulk(vectors, queries, k), nearest(vectors, queries, k), strict=True):
        assert (ours == plain).all()


def test_a_tied_vote_goes_to_the_nearer_neighbour():
    assert majority(np.array([[5, 1, 1, 5], [0, 2, 2, 3]])).tolist() == [5, 2]


def test_pandas_output_keeps_the_index_and_changes_no_result():
    table = pd.DataFrame({"text": STRINGS, "size": range(60)}).sample(frac=1, random_state=0)
    labels = np.array(LABELS)[table.index]
    expected = RatVec(n_components=3).fit_transform(table["text"])
    with config_context(transform_output="pandas"):
        for column in "text", ["text"]:
            columns = make_column_transformer((RatVec(n_components=3), column), remainder="passthrough")
            found = columns.fit_transform(table)
            assert found.index.equals(table.index) and np.allclose(found.iloc[:, :3], expected)
        classifier = RatVecClassifier().fit(table["text"], labels)
        assert list(classifier.predict(table["text"])) == list(labels)
        assert classifier.predict_proba(table["text"]).shape == (60, 3)
