"""What each stage of the default method adds to top-1 accuracy.

python -m benchmarks.stages DATA MODEL
"""

import sys
from pathlib import Path

import numpy as np

from benchmarks import datasets
from classifier.core.options import Options
from classifier.core.ragged import firsts
from classifier.core.sequences import Sequences
from classifier.methods.classifying import searcher_of
from classifier.methods.default.searching.candidates import find_candidates
from classifier.methods.default.searching.matches import find_matches
from classifier.model import Model
from classifier.strings.lookup import nearest_in_bulk


def stages(model: Model, queries: Sequences) -> dict[str, np.ndarray]:
    """For each stage, the family that it would name for each query, or -1."""

    def best(query: np.ndarray, family: np.ndarray, score: np.ndarray) -> np.ndarray:
        first, named = firsts(query, -score), np.full(queries.size, -1)
        named[query[first]] = family[first]
        return named

    def family_of(proteins: np.ndarray) -> np.ndarray:
        return model.proteins.domains["family"][model.proteins.domain_starts[proteins]]

    search = searcher_of(model)
    usual, sensitive = (search.search(queries, Options(1, each)) for each in (False, True))
    near, _ = nearest_in_bulk(model.atlas.vectors, usual.vectors, 1)
    matches = find_matches(search.database, queries, False)
    aligned, candidates = matches.proteins, find_candidates(search.database, matches)
    return {
        "nearest vector": np.where(usual.vectors.any(axis=1), family_of(near[:, 0]), -1),
        "shortlist, ranked by alignment": best(
            aligned.table["query"], family_of(aligned.table["target"]), aligned.bits
        ),
        "with profiles": best(candidates.query, candidates.family, candidates.standing),
        **{
            name: best(found.calls["record"], found.calls["family"], found.calls["confidence"])
            for name, found in (("ranked by confidence", usual), ("--sensitive", sensitive))
        },
    }


def main(data: str, path: str) -> None:
    model = Model.open(path)
    for name in ("typical", "remote"):
        entries = datasets.read(Path(data, "swissprot", f"{name}.fasta.xz"))
        truth = np.array([model.family_numbers.get(entry.label, -2) for entry in entries])
        for stage, named in stages(model, Sequences.of([entry.sequence for entry in entries])).items():
            print(f"{name:10}{stage:34}{np.mean(named == truth):.4f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
