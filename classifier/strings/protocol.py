"""The paper's evaluation: for each family, its members against as many others, by cross-validation."""

from collections.abc import Sequence
from itertools import pairwise, product
from typing import Any

import numpy as np

from classifier.errors import InputError
from classifier.learn.bulk import in_parts
from classifier.learn.embedding import learn_embedding
from classifier.learn.labelled import Labelled, arrange
from classifier.model import FAMILY
from classifier.neighbours import nearest
from classifier.progress import Progress, silent
from classifier.proteins import Reference
from classifier.search.database import Database
from classifier.search.matches import embed
from classifier.strings import paper
from classifier.strings.lookup import majority
from classifier.threads import ordered_map

NOTE = "Each family is a yes/no task, in which chance is 0.5. This is not the accuracy of naming a family."

_FOLDS = 10
_FEWEST_MEMBERS = 10
_LARGEST = (1000, 2000, 3000, 4000)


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
    """The accuracy, weighted by family size, for each number of leading dimensions and of neighbours."""
    if method not in ("default", "paper") or min([*dimensions, *neighbours]) < 1:
        raise InputError("The method is default or paper, and dimensions and neighbours are 1 or more.")
    proteins, _ = arrange(reference)
    families = _members(proteins)
    tasks = [members for members in families if _FEWEST_MEMBERS <= len(members) < len(proteins.ids)]
    if not tasks:
        raise InputError(
            f"The paper's protocol needs a family of {_FEWEST_MEMBERS} or more, and other proteins."
        )
    # Dealt out in turn, so that every family is spread evenly over the folds.
    shuffled = np.lexsort((np.random.default_rng(0).random(len(proteins.ids)), proteins.group))
    fold = np.argsort(shuffled) % _FOLDS
    progress("Embedding", 0)
    if method == "paper":
        spaces = [
            _paper_vectors(
                proteins, families, similarity, n, max(dimensions, default=paper.DIMENSIONS), threads
            )
        ]
    else:
        spaces = [_default_vectors(proteins, fold % 2 != half, threads) for half in range(2)]
    # A small reference spans fewer dimensions than were asked for.
    width = spaces[0].shape[1]
    sweep = list(product(dict.fromkeys(min(d, width) for d in dimensions or [width]), neighbours))

    scores = []
    for score in ordered_map(lambda task: _score(task, fold, spaces, sweep), tasks, threads):
        scores.append(score)
        progress("Cross-validating", 0.7 + 0.3 * len(scores) / len(tasks))
    sizes = np.array(list(map(len, tasks)))
    results = [
        {
            "dimensions": d,
            "neighbours": k,
            "accuracy": _weighted(column, sizes),
            "largest": {
                str(top): _weighted(column[:top], sizes[:top]) for top in _LARGEST if top <= len(tasks)
            },
        }
        for (d, k), column in zip(sweep, np.transpose(scores), strict=True)
    ]
    return {
        "protocol": "paper",
        "method": method,
        **({"similarity": similarity, "n": n} if method == "paper" else {}),
        "accuracy": results[0]["accuracy"],
        "families": len(tasks),
        "proteins": len(proteins.ids),
        "note": NOTE,
        "results": results,
    }


def describe(result: dict[str, Any]) -> str:
    tops = (f"Largest {int(top):,}" for top in result["results"][0]["largest"])
    table = [["Dimensions", "Neighbours", *tops, f"All {result['families']:,}"]]
    for row in result["results"]:
        shares = (f"{share:.4f}" for share in [*row["largest"].values(), row["accuracy"]])
        table.append([row["dimensions"], row["neighbours"], *shares])
    lines = ("".join(f"{cell:>15}" for cell in row) for row in table)
    return "\n".join([f"Accuracy over families of {_FEWEST_MEMBERS} or more, weighted by size", *lines, NOTE])


def _members(proteins: Labelled) -> list[np.ndarray]:
    """The proteins of each family, largest family first."""
    protein, domain = proteins.domains_of(np.arange(len(proteins.ids)))
    family, protein = np.unique([proteins.domains[domain, FAMILY], protein], axis=1)
    return sorted(np.split(protein, np.flatnonzero(np.diff(family)) + 1), key=len, reverse=True)


def _paper_vectors(
    proteins: Labelled,
    families: list[np.ndarray],
    similarity: str,
    n: int,
    dimensions: int,
    threads: int | None,
) -> np.ndarray:
    letters, starts = proteins.sequences.letters.tobytes().decode(), proteins.sequences.starts.tolist()
    sequences = [letters[start:stop] for start, stop in pairwise(starts)]
    members, labels = zip(
        *((sequences[m], str(f)) for f, family in enumerate(families) for m in family), strict=True
    )
    return paper.embed(
        *paper.fit(members, labels, similarity=similarity, n=n, dimensions=dimensions), sequences, threads
    )


def _default_vectors(proteins: Labelled, learnt_from: np.ndarray, threads: int | None) -> np.ndarray:
    """This embedding is learnt from labels, so it must never have seen the folds that it is tested on."""
    teachers = proteins.take(np.flatnonzero(learnt_from))
    arrays = learn_embedding(teachers, threads)
    database, rest = (
        Database(teachers.arrays() | arrays),
        proteins.sequences.take(np.flatnonzero(~learnt_from)),
    )
    vectors = np.empty((len(learnt_from), arrays["vectors"].shape[1]), np.int8)
    vectors[learnt_from] = arrays["vectors"]
    vectors[~learnt_from] = np.vstack(
        list(in_parts(lambda part: embed(database, rest.take(part)), rest.lengths, threads))
    )
    return vectors


def _score(
    members: np.ndarray, fold: np.ndarray, spaces: list[np.ndarray], sweep: list[tuple[int, int]]
) -> np.ndarray:
    """One family's accuracy for each (dimensions, neighbours). The spaces take turns over the folds."""
    random = np.random.default_rng([len(members), *members[:1]])
    drawn = random.choice(len(fold), min(2 * len(members), len(fold)), replace=False)
    others = drawn[~np.isin(drawn, members)][: len(members)]
    # Chance stays one half where a family is most of the set. Shuffling keeps ties from favouring a side.
    task = random.permutation(np.concatenate([random.permutation(members)[: len(others)], others]))
    is_member, right = np.isin(task, members), np.zeros(len(sweep))
    for number in range(_FOLDS):
        tested = fold[task] == number
        if tested.all():
            right += len(task) / 2
            continue
        vectors, most = spaces[number % len(spaces)][task], min(max(k for _, k in sweep), (~tested).sum())
        found = {d: nearest(vectors[~tested, :d], vectors[tested, :d], most)[0] for d in dict(sweep)}
        right += [
            (majority(is_member[~tested][found[d][:, :k]]) == is_member[tested]).sum() for d, k in sweep
        ]
    return right / len(task)


def _weighted(scores: np.ndarray, sizes: np.ndarray) -> float:
    return round(float(np.average(scores, weights=sizes)), 4)
