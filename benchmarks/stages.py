"""What each stage of the default method adds to top-1 accuracy.

python -m benchmarks.stages DATA MODEL
"""

import sys
from pathlib import Path

import numpy as np

from benchmarks import datasets
from classifier.compiled.nearest import nearest
from classifier.core.ragged import ranks
from classifier.core.sequences import Sequences
from classifier.methods.classifying import search
from classifier.methods.default.searching.candidates import find_candidates
from classifier.methods.default.searching.database import Database
from classifier.methods.default.searching.matches import find_matches
from classifier.model import Model


def stages(model: Model, database: Database, sequences: list[str]) -> dict[str, np.ndarray]:
    """For each stage, the family that it would name for each query, or -1."""

    def best(query: np.ndarray, family: np.ndarray, score: np.ndarray) -> np.ndarray:
        order = np.lexsort((-score, query))
        first, named = order[ranks(query[order]) == 0], np.full(len(sequences), -1)
        named[query[first]] = family[first]
        return named

    def family_of(proteins: np.ndarray) -> np.ndarray:
        return np.array([min(model.family_numbers_of(p)) if p >= 0 else -1 for p in proteins.tolist()])

    matches = find_matches(database, Sequences.of(sequences), False)
    near, _ = nearest(
        model.arrays["vectors"], matches.vectors, 1, database.members("group", matches.near_groups)
    )
    aligned, candidates = matches.proteins, find_candidates(database, matches)
    named = {
        "nearest vector": family_of(near[:, 0]),
        "shortlist, ranked by alignment": best(
            aligned.table["query"], family_of(aligned.table["target"]), aligned.bits
        ),
        "with profiles": best(candidates.query, candidates.family, candidates.claims.bits[candidates.claim]),
    }
    for name, sensitive in (("ranked by confidence", False), ("--sensitive", True)):
        calls = search(model, database, sequences, 1, sensitive).calls
        named[name] = best(calls["record"], calls["family"], calls["confidence"])
    return named


def main(data: str, path: str) -> None:
    model = Model.open(path)
    for name in ("typical", "remote"):
        entries = datasets.read(Path(data, "swissprot", f"{name}.fasta.xz"))
        truth = np.array([model.family_numbers.get(entry.label, -2) for entry in entries])
        for stage, named in stages(model, Database(model.arrays), [e.sequence for e in entries]).items():
            print(f"{name:10}{stage:34}{np.mean(named == truth):.4f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
