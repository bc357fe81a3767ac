"""Tell simulated genes apart by their ancestor, and let scikit-learn choose the n-gram length."""

import random

from sklearn.model_selection import GridSearchCV, train_test_split

from classifier import RatVecClassifier

random.seed(0)
ancestors = [random.choices("ACGT", k=200) for _ in range(8)]
labels = list(range(8)) * 25
genes = [
    "".join(
        base if random.random() > 0.3 else random.choice(["", *"ACGT", base * 2]) for base in ancestors[label]
    )
    for label in labels
]
known, new, known_labels, new_labels = train_test_split(genes, labels, random_state=0)

classifier = RatVecClassifier("common", representatives="families")
search = GridSearchCV(classifier, {"n": [2, 4, 6], "kernel": ["linear", "rbf"]}, cv=3).fit(
    known, known_labels
)
print(search.best_params_)
print(search.score(new, new_labels))
