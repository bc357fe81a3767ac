"""Running RatVec and its peers as whole processes, and reading what they call."""

import csv
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks import datasets

THREADS = 2
RATVEC = Path(sys.executable).with_name("ratvec")
PEER_EVALUE = 1e-3  # A peer's best hit counts as an assignment up to here.


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float  # Peak resident memory, mapped files included.


class Call(NamedTuple):
    nearest: frozenset[str] = frozenset()
    assigned: frozenset[str] = frozenset()
    confidence: float | None = None


def run(*command: object) -> Cost:
    """Measured by GNU time, since a child of this process would start with its peak memory."""
    with tempfile.NamedTemporaryFile("r") as peak:
        start = time.perf_counter()
        done = subprocess.run(
            ["time", "-f", "%U %S %M", "-o", peak.name, *map(str, command)], capture_output=True
        )
        seconds = time.perf_counter() - start
        if done.returncode:
            sys.exit(f"{command} failed:\n{done.stderr.decode()}")
        user, system, kilobytes = map(float, peak.read().split())
        return Cost(seconds, user + system, kilobytes / 1024)


class Reference(NamedTuple):
    """A reference, and the folder where each program keeps what it builds from it."""

    entries: list[datasets.Entry]
    folder: Path
    options: tuple[object, ...] = ()  # Of `ratvec build`.

    @property
    def fasta(self) -> Path:
        path = self.folder / "reference.fasta"
        self.folder.mkdir(parents=True, exist_ok=True)
        return path if path.exists() else datasets.write(self.entries, path)

    @property
    def model(self) -> Path:
        path = self.folder / "model"
        if not path.exists():
            cost = run(RATVEC, "build", self.fasta, *self.options, "-o", path, "--threads", THREADS)
            size = sum(file.stat().st_size for file in path.iterdir()) / 1e6
            times = f"{cost.seconds:.0f} s, {cost.cpu_seconds:.0f} CPU s"
            print(f"{self.folder.name}: {times}, {cost.megabytes:.0f} MB, {size:.0f} MB on disk")
        return path


def ratvec(reference: Reference, queries: Path, *options: str) -> tuple[Cost, dict[str, Call]]:
    out = reference.folder / "ratvec.tsv"
    cost = run(RATVEC, "classify", queries, "-m", reference.model, "-o", out, "--threads", THREADS, *options)
    with out.open() as lines:
        return cost, {
            row["id"]: Call(
                datasets.families(row["nearest_family"]),
                datasets.families(row["family"]),
                0.0 if row["confidence"] == "-" else float(row["confidence"]),
            )
            for row in csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE)
        }


def predictions(reference: Reference, entries: list[datasets.Entry], *options: str) -> list[dict[str, Any]]:
    """As JSON Lines has them."""
    queries, out = (
        datasets.write(entries, reference.fasta.with_name("queries.fasta")),
        reference.folder / "ratvec.jsonl",
    )
    run(RATVEC, "classify", queries, "-m", reference.model, "-o", out, "--threads", THREADS, *options)
    return list(map(json.loads, out.read_text().splitlines()))


def diamond(reference: Reference, queries: Path, *options: str) -> tuple[Cost, dict[str, Call]]:
    database, out = reference.folder / "reference.dmnd", reference.folder / "diamond.tsv"
    if not database.exists():
        run("diamond", "makedb", "--in", reference.fasta, "-d", database)
    cost = run(
        "diamond", "blastp", "-k", 1, "-p", THREADS, "-d", database, "-q", queries, "-o", out, *options
    )
    return cost, _best_hits(out.read_text().splitlines(), reference)


def mmseqs(reference: Reference, queries: Path, *options: str) -> tuple[Cost, dict[str, Call]]:
    database, out = reference.folder / "mmseqs" / "reference", reference.folder / "mmseqs.tsv"
    if not database.exists():
        database.parent.mkdir(exist_ok=True)
        run("mmseqs", "createdb", reference.fasta, database)
    with tempfile.TemporaryDirectory() as scratch:
        cost = run("mmseqs", "easy-search", queries, database, out, scratch, "--threads", THREADS, *options)
    return cost, _best_hits(out.read_text().splitlines(), reference)


def _best_hits(lines: Iterable[str], reference: Reference) -> dict[str, Call]:
    families = {entry.id: datasets.families(entry.label) for entry in reference.entries}
    calls: dict[str, Call] = {}
    for query, target, *_, evalue, _ in sorted(map(str.split, lines), key=lambda hit: -float(hit[-1])):
        found = families[target]
        calls.setdefault(query, Call(found, found if float(evalue) <= PEER_EVALUE else frozenset()))
    return calls
