"""The paper's method beside ours, on proteins: python -m benchmarks.paper DATA [--parts PART...]

The reference in DATA stands in for the paper's own set, so its published figures are not comparable.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numba
import numpy as np

from benchmarks.datasets import Entry, read
from classifier.api import classify_records
from classifier.evaluation.protocol import describe, paper_protocol
from classifier.methods.building import build
from classifier.methods.paper import bigrams
from classifier.reading.references import read_reference
from classifier.strings.grams import Grams
from classifier.strings.lookup import nearest_in_bulk
from classifier.strings.similarities import Kondrak

REFERENCE = "swissprot/reference.fasta.xz"
QUERIES = ("typical", "remote")


def published(data: Path, n: int) -> None:
    reference = read_reference([data / REFERENCE])
    print(
        describe(paper_protocol(reference, method="paper", n=n, dimensions=(25, 5, 100), neighbours=(1, 3)))
    )
    sequences, families = zip(*((p.sequence, p.families[0]) for p in reference.proteins), strict=True)
    fitted = bigrams.fit(sequences, families, n=n)
    vectors = fitted.embed(sequences, None)
    for name in QUERIES:
        queries = read(data / f"swissprot/{name}.fasta.xz")
        nearest = nearest_in_bulk(vectors, fitted.embed([q.sequence for q in queries], None), 1)[0]
        print_top1(name, queries, [families[number] for number in nearest[:, 0]])


def default(data: Path) -> None:
    reference = read_reference([data / REFERENCE])
    print(describe(paper_protocol(reference)))
    model = build(reference)
    for name in QUERIES:
        queries = read(data / f"swissprot/{name}.fasta.xz")
        predictions = classify_records(model, [query.sequence for query in queries])
        print_top1(name, queries, [prediction.row.nearest_family for prediction in predictions])


def print_top1(name: str, queries: list[Entry], answers: list) -> None:
    right = [answer in query.families for answer, query in zip(answers, queries, strict=True)]
    print(f"Top-1 on {name}: {np.mean(right):.3f}")


@numba.njit
def plain_subsequence(first: np.ndarray, second: np.ndarray) -> int:
    row = np.zeros(len(second) + 1, np.int32)
    for gram in first:
        diagonal = left = 0
        for column in range(len(second)):
            above = row[column + 1]
            left = diagonal + 1 if gram == second[column] else max(above, left)
            row[column + 1], diagonal = left, above
    return row[-1]


def kondrak(data: Path) -> None:
    """By the time of one core. The plain programme is given its n-grams ready-made, and ours is not."""
    sequences = [entry.sequence for entry in read(data / "swissprot/typical.fasta.xz")]
    queries, others = sequences[::100], sequences[1::10]
    for n in (2, 3):
        rows, columns = (
            [Grams.of([f" {s} "], "1" * n).keys for s in strings] for strings in (queries, others)
        )
        plain_subsequence(rows[0], rows[0]), Kondrak(n)("A", "A")
        start = time.process_time()
        plain = [[plain_subsequence(a, b) / max(len(a), len(b)) for b in columns] for a in rows]
        middle = time.process_time()
        ours = Kondrak(n).against(others)(queries)
        slow, fast = ours.size / (middle - start), ours.size / (time.process_time() - middle)
        print(
            f"n = {n}: {fast:,.0f} pairs a second; a plain compiled dynamic programme {slow:,.0f}; "
            f"{fast / slow:.0f} times as fast; equal: {(ours == plain).all()}"
        )


def commands(data: Path) -> None:
    ratvec = Path(sys.executable).with_name("ratvec")
    with tempfile.TemporaryDirectory() as folder:
        for verb, *rest in (("build", "-o", f"{folder}/model"), ("evaluate", "--protocol", "paper")):
            start = time.perf_counter()
            subprocess.run(
                [ratvec, verb, data / REFERENCE, "--method", "paper", *rest], capture_output=True, check=True
            )
            print(f"ratvec {verb} --method paper: {time.perf_counter() - start:.0f} s")


PARTS = {
    "bigrams": lambda data: published(data, 2),
    "trigrams": lambda data: published(data, 3),
    "default": default,
    "kondrak": kondrak,
    "commands": commands,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    args = parser.parse_args()
    for part in args.parts:
        print(f"\n== {part}", flush=True)
        PARTS[part](args.data)
