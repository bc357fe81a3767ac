import random

import numpy as np
import pytest
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier

from classifier import RatVec
from classifier.core.references import Label, Protein, Reference
from classifier.errors import InputError
from classifier.evaluation import protocol
from classifier.evaluation.protocol import describe, paper_protocol
from classifier.methods.paper import bigrams


def unrelated(*sizes):
    draw = random.Random(0)
    families = [str(family) for family, size in enumerate(sizes) for _ in range(size)]
    sequences = ("".join(draw.choices("ACDEFGHIKLMNPQRSTVWY", k=80)) for _ in families)
    return Reference([Protein(s[:9], s, (Label(f),)) for s, f in zip(sequences, families, strict=True)])


def test_the_stored_embedding_is_the_published_one(small_reference):
    sequences, families = zip(*((p.sequence, p.families[0]) for p in small_reference.proteins), strict=True)
    published = RatVec("common", n=2, representatives="shortest", n_components=25, scaling="eigenvalue")
    vectors = bigrams.fit(sequences, families).embed(sequences)
    assert (vectors == published.fit_transform(sequences, families).astype(np.float32)).all()


def test_accuracy_is_the_size_weighted_mean_of_yes_no_cross_validations(small_reference, monkeypatch):
    monkeypatch.setattr(protocol, "_LARGEST", (2, 1000))
    result = paper_protocol(small_reference, method="paper", dimensions=[9, 2], neighbours=[1, 3])
    proteins = sorted(small_reference.proteins, key=lambda protein: (protein.sequence, protein.families))
    fitted = bigrams.fit(*zip(*((p.sequence, f) for p in proteins for f in p.families), strict=True))
    vectors, fold = fitted.embed([p.sequence for p in proteins])[:, :2], protocol._folds(proteins)
    scores, sizes = [], []
    for task in list(protocol._tasks(proteins))[:2]:
        truth = np.array([task.family in proteins[number].families for number in task.proteins])
        folds = PredefinedSplit(fold[task.proteins])
        assert truth.sum() == (~truth).sum() == task.size
        scores.append(
            np.mean(
                cross_val_predict(KNeighborsClassifier(3), vectors[task.proteins], truth, cv=folds) == truth
            )
        )
        sizes.append(task.size)
    assert [(row["dimensions"], row["neighbours"]) for row in result["results"]] == [
        (9, 1),
        (9, 3),
        (2, 1),
        (2, 3),
    ]
    assert result["results"][3]["largest"] == {"2": round(np.average(scores, weights=sizes), 4)}
    assert result["accuracy"] == result["results"][0]["accuracy"] > 0.7
    assert f"{result['accuracy']:.4f}" in describe(result)


def test_the_default_is_right_on_real_families(small_reference, monkeypatch):
    monkeypatch.setattr(protocol, "_ENOUGH_TESTED", 1)
    result = paper_protocol(small_reference)
    assert result["folds_tested"] == 1
    assert result["accuracy"] > 0.9
    assert "whole search" in describe(result)


@pytest.mark.parametrize("method", ["paper", "default"])
def test_labels_that_mean_nothing_score_chance(method, monkeypatch):
    """A tested protein that leaked into what is learnt would be recognised."""
    monkeypatch.setattr(protocol, "_ENOUGH_TESTED", 1)
    result = paper_protocol(unrelated(400, 100, 60), method=method)
    assert all(0.35 < row["accuracy"] < 0.65 for row in result["results"])


@pytest.mark.parametrize("sizes", [(9, 9), (30,)])
def test_a_set_with_no_task_is_refused(sizes):
    with pytest.raises(InputError, match="family of 10 or more"):
        paper_protocol(unrelated(*sizes), method="paper")
