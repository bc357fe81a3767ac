"""A library of profiles alone: agreement with `hmmsearch --cut_ga`, and whole-process times beside it.

    python -m benchmarks.hmmer DATA WORK [proteomes] [large] [starter]

proteomes: the starter's 3,183 profiles, on three proteomes.
large: 10,000 proteins, with those profiles and shuffled copies, to 4 million columns. hmmsearch takes
    about ten minutes; with --every N it searches each Nth profile, and its time is multiplied by N.
starter: the starter model, against Pfam's own labels.
"""

import argparse
import csv
import subprocess
import sys
from collections import defaultdict
from itertools import count, cycle
from pathlib import Path

import numpy as np

from benchmarks import datasets
from benchmarks.programs import RATVEC, THREADS, run
from classifier.reading.hmms import read_hmms

PROTEOMES = "chlorobium", "adlercreutzia", "yeast"
PROFILES = Path(__file__).parents[1] / "classifier" / "data" / "profiles.h3m.xz"
PFAM_COLUMNS = 4_000_000

Bounds = dict[tuple[str, str], set[tuple[int, int]]]  # By protein and family.


def write_library(out: Path, columns: int = 0, every: int = 1, source: Path = PROFILES) -> Path:
    """As text: the real profiles, and then copies with shuffled columns until there are `columns`."""
    real, random = list(read_hmms(source)[0].values()), np.random.default_rng(0)
    with out.open("wb") as file:
        for number, hmm in zip(count(), cycle(real)):
            if number >= len(real):
                if columns <= 0:
                    break
                hmm = hmm.copy()
                hmm.name, hmm.accession = f"Shuffled{number}", f"PF{60_000 + number}.1"
                random.shuffle(np.asarray(hmm.match_emissions)[1:])
                hmm.set_consensus()
            columns -= hmm.M
            if number % every == 0:
                hmm.write(file)
    return out


def model_of(library: Path) -> Path:
    model = library.with_suffix(".model")
    if not model.exists():
        cost = run(RATVEC, "build", library, "-o", model, "--threads", THREADS)
        size = sum(file.stat().st_size for file in model.iterdir()) / 1e6
        print(
            f"{library.name}: built in {cost.seconds:.0f} s and {cost.megabytes:.0f} MB; {size:.0f} MB kept"
        )
    return model


def hmmsearch(library: Path, queries: Path) -> tuple[float, Bounds]:
    """From a binary copy of the library, which it reads faster."""
    binary, out, found = library.with_suffix(".h3m"), queries.with_suffix(".domtbl"), defaultdict(set)
    with binary.open("wb") as file:
        for hmm in read_hmms(library)[0].values():
            hmm.write(file, binary=True)
    options = "--cut_ga", "--noali", "-o", "/dev/null", "--domtblout", out, "--cpu", THREADS
    seconds = run("hmmsearch", *options, binary, queries).seconds
    for row in (line.split() for line in out.read_text().splitlines() if not line.startswith("#")):
        found[row[0], row[4].split(".")[0]].add((int(row[17]), int(row[18])))
    return seconds, found


def ratvec(model: Path, queries: Path) -> tuple[float, Bounds]:
    """The quicker of two runs, since the first may compile."""
    out, found = queries.with_suffix(".regions.tsv"), defaultdict(set)
    seconds = min(
        run(RATVEC, "classify", queries, "-m", model, "-o", out, "--threads", THREADS).seconds for _ in "12"
    )
    with out.open() as lines:
        for row in csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE):
            found[row["id"], row["family"]].add((int(row["start"]), int(row["end"])))
    return seconds, found


def compare(name: str, ours: tuple[float, Bounds], theirs: tuple[float, Bounds]) -> None:
    """Bounds are exact if they are those of one of hmmsearch's alignments, which InterProScan reports."""
    (seconds, found), (their_seconds, wanted) = ours, theirs
    both = found.keys() & wanted.keys()
    exact = np.mean([bounds in wanted[pair] for pair in both for bounds in found[pair]])
    print(
        f"{name}: recall {len(both) / len(wanted):.3f}, precision {len(both) / len(found):.3f}, "
        f"exact bounds {exact:.3f}; {seconds:.1f} s, hmmsearch {their_seconds:.1f} s: "
        f"{their_seconds / seconds:.1f} times as fast",
        flush=True,
    )


def proteomes(args: argparse.Namespace) -> None:
    library = write_library(args.work / "real.hmm")
    for name in PROTEOMES:
        queries = datasets.write(
            datasets.read(args.data / f"pfam/{name}.fasta.xz"), args.work / f"{name}.faa"
        )
        compare(name, ratvec(model_of(library), queries), hmmsearch(library, queries))


def large(args: argparse.Namespace) -> None:
    library = write_library(args.work / "large.hmm", PFAM_COLUMNS)
    part = library if args.every == 1 else write_library(args.work / "part.hmm", PFAM_COLUMNS, args.every)
    queries = datasets.write_mixture(args.data, 10_000, args.work / "mixture.faa")
    (seconds, found), (their_seconds, wanted) = ratvec(model_of(library), queries), hmmsearch(part, queries)
    searched = read_hmms(part)[0].keys()
    found = {pair: bounds for pair, bounds in found.items() if pair[1] in searched}
    compare("10,000 proteins, 4 million columns", (seconds, found), (their_seconds * args.every, wanted))


def starter(args: argparse.Namespace) -> None:
    for name in PROTEOMES:
        queries, out = args.data / f"pfam/{name}.fasta.xz", args.work / f"{name}.tsv"
        run(RATVEC, "classify", queries, "-o", out, "--threads", THREADS)
        print(f"starter, {name}: ", end="", flush=True)
        only = args.data / "pfam/release-31.txt"
        subprocess.run([sys.executable, args.data / "score.py", queries, out, "--only", only], check=True)


def main() -> None:
    parts = {part.__name__: part for part in (proteomes, large, starter)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--every", type=int, default=1)
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    for part in args.parts:
        parts[part](args)


if __name__ == "__main__":
    main()
