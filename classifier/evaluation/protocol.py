"""The paper's evaluation: for each family, its members against as many others, by cross-validation."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product
from math import ceil
from typing import Any, NamedTuple

import numpy as np

from classifier.compiled.nearest import nearest
from classifier.core.options import Options
from classifier.core.progress import Progress, silent
from classifier.core.ragged import ranks
from classifier.core.references import Protein, Reference
from classifier.core.sequences import Sequences
from classifier.core.threads import ordered_map
from classifier.errors import InputError
from classifier.methods.building import build
from classifier.methods.classifying import searcher_of
from classifier.methods.paper import bigrams
from classifier.strings.lookup import majority

NOTE = "Each family is a yes/no task, in which chance is 0.5. This is not the accuracy of naming a family."

_NEAREST = Options(neighbours=1)
_FOLDS = 10
_FEWEST_MEMBERS = 10
_LARGEST = (1000, 2000, 3000, 4000)
_ENOUGH_TESTED = 1000  # The default method needs a build for each fold, so it stops after this many proteins.


class Task(NamedTuple):
    family: str
    size: int
    proteins: np.ndarray
    is_member: np.ndarray

    def part(self, which: np.ndarray) -> "Task":
        return self._replace(proteins=self.proteins[which], is_member=self.is_member[which])


class Learnt:
    """The default method learns from labels, so it is built without the fold that it is tested on."""

    def __init__(
        self, proteins: list[Protein], tested: np.ndarray, threads: int | None, progress: Progress
    ) -> None:
        self.sequences = [protein.sequence for protein in proteins]
        numbered = [proteins[number]._replace(id=str(number)) for number in np.flatnonzero(~tested)]
        self.model = model = build(Reference(numbered), threads=threads, progress=progress)
        self.order = np.array([int(model.protein_id(number)) for number in range(len(numbered))])
        held_out = Sequences.of([self.sequences[number] for number in np.flatnonzero(tested)])
        vectors = np.vstack([model.atlas.vectors, searcher_of(model).search(held_out, _NEAREST).vectors])
        self.vectors = vectors[np.argsort([*self.order, *np.flatnonzero(tested)])]

    def answer(self, training: Task, testing: Task) -> np.ndarray:
        """Whether the nearest training protein is a member. Like the paper's rule, this never abstains."""
        searcher = searcher_of(self.model).hiding(~np.isin(self.order, training.proteins))
        queries = Sequences.of([self.sequences[number] for number in testing.proteins])
        calls = searcher.search(queries, _NEAREST).calls
        calls = calls[calls["assigned"] | (ranks(calls["record"]) == 0)]
        yes = calls["family"] == self.model.family_numbers[training.family]
        return np.isin(np.arange(len(testing.proteins)), calls["record"][yes])


def paper_protocol(
    reference: Reference,
    *,
    method: str = "default",
    similarity: str = "common",
    n: int = 2,
    dimensions: Sequence[int] = (),
    neighbours: Sequence[int] = (1,),
    threads: int | None = None,
    progress: Progress = silent,
) -> dict[str, Any]:
    """The accuracy, weighted by family size, of the vectors for each number of dimensions and neighbours.

    For the default method the first result is that of its whole search, which has no such numbers.
    """
    if method not in ("default", "paper") or not neighbours or min([*dimensions, *neighbours]) < 1:
        raise InputError("The method is default or paper, and dimensions and neighbours are 1 or more.")
    proteins = sorted(reference.proteins, key=lambda protein: (protein.sequence, protein.families))
    tasks = list(_tasks(proteins))
    if not tasks:
        raise InputError(
            f"The paper's protocol needs a family of {_FEWEST_MEMBERS} or more, and other proteins."
        )
    fold, learnt = _folds(proteins), None
    folds = min(_FOLDS, ceil(_ENOUGH_TESTED * _FOLDS / len(proteins))) if method == "default" else _FOLDS
    if method == "paper":
        progress("Embedding", 0)
        members, families = zip(
            *((p.sequence, family) for p in proteins for family in p.families), strict=True
        )
        most = max(dimensions, default=bigrams.DIMENSIONS)
        fitted = bigrams.fit(members, families, similarity=similarity, n=n, dimensions=most)
        vectors = fitted.embed([protein.sequence for protein in proteins], threads)

    counts: Any = 0
    start = 0.6 if method == "paper" else 0
    for number in range(folds):

        def report(_: str, share: float, number: int = number) -> None:
            progress("Cross-validating", start + (1 - start) * (number + 0.8 * share) / folds)

        report("", 0)
        if method == "default":
            learnt = Learnt(proteins, fold == number, threads, report)
            vectors = learnt.vectors
        # A small reference spans fewer dimensions than were asked for.
        widths = dict.fromkeys(min(d, vectors.shape[1]) for d in dimensions or vectors.shape[1:])
        sweep = list(product(widths, neighbours))
        count = partial(_count_right, fold == number, vectors, sweep, learnt)
        counts += np.array(list(ordered_map(count, tasks, threads)))

    sizes = np.array([task.size for task in tasks]) * (counts[:, 0] > 0)
    scores = counts[:, 1:] / np.maximum(counts[:, :1], 1)
    results = [
        {
            "dimensions": d,
            "neighbours": k,
            "accuracy": _weighted(column, sizes),
            "largest": {
                str(top): _weighted(column[:top], sizes[:top]) for top in _LARGEST if top <= len(tasks)
            },
        }
        for (d, k), column in zip([(None, None)] * bool(learnt) + sweep, scores.T, strict=True)
    ]
    return {
        "protocol": "paper",
        "method": method,
        **({"similarity": similarity, "n": n} if method == "paper" else {}),
        "accuracy": results[0]["accuracy"],
        "families": len(tasks),
        "proteins": len(proteins),
        "folds_tested": folds,
        "note": NOTE,
        "results": results,
    }


def describe(result: dict[str, Any]) -> str:
    tops = (f"Largest {int(top):,}" for top in result["results"][0]["largest"])
    table = [["Dimensions", "Neighbours", *tops, f"All {result['families']:,}"]]
    for row in result["results"]:
        shares = (f"{share:.4f}" for share in [*row["largest"].values(), row["accuracy"]])
        table.append([row["dimensions"] or "whole search", row["neighbours"] or "-", *shares])
    title = f"Accuracy, weighted by size, over families of {_FEWEST_MEMBERS} or more"
    lines = ("".join(f"{cell:>15}" for cell in row) for row in table)
    return "\n".join([f"{title}, on {result['folds_tested']} of {_FOLDS} folds", *lines, NOTE])


def _tasks(proteins: list[Protein]) -> Iterator[Task]:
    """Largest family first."""
    random, families = np.random.default_rng(0), defaultdict(list)
    for number, protein in enumerate(proteins):
        for family in protein.families:
            families[family].append(number)
    for family, members in sorted(families.items(), key=lambda item: (-len(item[1]), item[0])):
        if _FEWEST_MEMBERS <= len(members) < len(proteins):
            drawn = random.choice(len(proteins), min(2 * len(members), len(proteins)), replace=False)
            others = drawn[~np.isin(drawn, members)][: len(members)]
            # Chance stays one half where a family is most of the set. Shuffled, ties favour neither side.
            both = random.permutation([*random.permutation(members)[: len(others)], *others])
            yield Task(family, len(members), both, np.isin(both, members))


def _folds(proteins: list[Protein]) -> np.ndarray:
    """Dealt out in turn, so that each family is spread evenly."""
    shuffled = np.random.default_rng(1).permutation(len(proteins)).tolist()
    return np.argsort(sorted(shuffled, key=lambda number: sorted(proteins[number].families))) % _FOLDS


def _count_right(
    tested: np.ndarray, vectors: np.ndarray, sweep: list[tuple[int, int]], learnt: Learnt | None, task: Task
) -> list[int]:
    """How many of the task's proteins are tested, and then how many each way of answering gets right."""
    training, testing = task.part(~tested[task.proteins]), task.part(tested[task.proteins])
    if not (len(training.proteins) and len(testing.proteins)):
        return [0] * (1 + bool(learnt) + len(sweep))
    answers = [learnt.answer(training, testing)] if learnt else []
    most = min(max(k for _, k in sweep), len(training.proteins))
    found = {
        d: nearest(vectors[training.proteins, :d], vectors[testing.proteins, :d], most)[0]
        for d in dict(sweep)
    }
    answers += [majority(training.is_member[found[d][:, :k]]) for d, k in sweep]
    return [len(testing.proteins), *((answer == testing.is_member).sum() for answer in answers)]


def _weighted(scores: np.ndarray, sizes: np.ndarray) -> float:
    return round(float(np.average(scores, weights=sizes)), 4)
