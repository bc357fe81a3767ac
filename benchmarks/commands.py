"""Time each kind of input, format, command and library call: python -m benchmarks.commands DATA MODEL

inputs    `ratvec classify` on the same residues in every kind and shape of file, and the reading alone
formats   each writer alone, on proteins, genes, many samples and many families a protein
library   each call, on one item and on many
commands  the others, as whole processes
"""

import argparse
import gc
import os
import tempfile
import time
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

from Bio import SeqIO

import classifier
from benchmarks import datasets, shapes
from benchmarks.programs import RATVEC, THREADS, run
from benchmarks.service import row, table, timed
from classifier.core.options import DEFAULTS
from classifier.core.records import Record
from classifier.core.threads import Cores
from classifier.methods.classifying import classify
from classifier.model import Model
from classifier.output.formats import FORMATS
from classifier.output.results import Results
from classifier.reading.queries import Queries
from classifier.reading.samples import open_samples
from tests.services import throwaway

PARTS = "inputs", "formats", "library", "commands"


class Benchmark:
    def __init__(self, data: Path, model: Path, count: int, folder: Path) -> None:
        self.data, self.model, self.count, self.folder = data, model, count, folder
        self.one = datasets.write_mixture(data, 1, folder / "one.fasta")
        self.many = datasets.write_mixture(data, count, folder / "many.fasta")
        self.out = folder / "out"

    @cached_property
    def shapes(self) -> dict[str, Path]:
        return dict(shapes.inputs(datasets.read(self.many), self.folder))

    @cached_property
    def labelled(self) -> list[datasets.Entry]:
        """Whole families, with half as many proteins as there are queries."""
        reference = datasets.read(self.data / "swissprot/reference.fasta.xz")
        families = sorted({entry.label for entry in reference})
        chosen = set(families[:: 2 * len(reference) // self.count + 1])
        return [entry for entry in reference if entry.label in chosen][: self.count // 2]

    def inputs(self) -> None:
        table("Input", "records", "reading alone, CPU s", "`ratvec classify`, s", "CPU s", "MB")
        command = RATVEC, "classify", "-m", self.model, "--threads", THREADS, "-o", self.out
        run(*command, self.one)  # The model's files are checked once.
        for name, path in {"one protein": self.one, **self.shapes}.items():
            start = time.process_time()
            records, reading = len(_records(path)), time.process_time() - start
            seconds, cpu_seconds, megabytes = run(*command, path)
            row(name, f"{records:,}", reading, seconds, cpu_seconds, round(megabytes))

    def formats(self) -> None:
        crowded = datasets.write(shapes.with_many_families(self.labelled[:200], 100), self.folder / "crowded")
        run(RATVEC, "build", crowded, "-o", self.folder / "crowded.model")
        model = Model.open(self.model)
        proteins = list(classify(model, _records(self.many)))
        kinds = {
            "proteins": proteins,
            "genes": list(classify(model, _records(self.shapes["GenBank"]))),
            "a sample to ten proteins": [
                replace(each, records=[r._replace(sample=f"s{r.number // 10}") for r in each.records])
                for each in proteins
            ],
            "100 families a protein": list(
                classify(Model.open(self.folder / "crowded.model"), _records(crowded))
            ),
        }
        gc.freeze()  # A collection of the whole heap would be charged to whichever writer met it.
        table("CPU \xb5s a record", *kinds)
        for name, format in FORMATS.items():
            row(name, *(_microseconds(format.write, batches) for batches in kinds.values()))
        row("predictions", *(_microseconds(partial(map, list), batches) for batches in kinds.values()))

    def library(self) -> None:
        table("Call, in seconds", "first, on one", "again, on one", f"on {self.count:,}")

        def on_each(name: str, call: Callable[..., object], one: object, many: object) -> None:
            row(name, *(timed(call, each)[0] for each in (one, one, many)))

        row("load_model", *(timed(classifier.load_model, self.model)[0] for _ in range(2)), "-")
        model, files = classifier.load_model(self.model), (self.one, self.many)

        def of_records(path: Path) -> object:
            return list(classifier.classify_records(model, SeqIO.parse(path, "fasta"), threads=THREADS))

        of_files = partial(classifier.classify_files, model, threads=THREADS)
        on_each("classify_records", of_records, *files)
        on_each("classify_files, iterated", lambda path: list(of_files(path)), *files)
        on_each("classify_files, written", lambda path: of_files(path).write(tsv=self.out), *files)

        _, labels, sequences = zip(*self.labelled, strict=True)
        queries = [[entry.sequence for entry in datasets.read(path)] for path in files]
        fitting, fitted = timed(classifier.RatVecClassifier(threads=THREADS).fit, sequences, labels)
        row(f"RatVecClassifier.fit, on {len(labels):,}", "-", "-", fitting)
        on_each("RatVec.transform", fitted.transform, *queries)
        on_each("RatVecClassifier.predict", fitted.predict, *queries)

        words = (self.data / "dutch/frequencies.txt").read_text().split()[::2][: self.count]
        building, speller = timed(classifier.Speller.build, words)
        row("Speller.build", "-", "-", building)
        on_each("Speller.correct", speller.correct, ["woort"], [f"{word}q" for word in words])

    def commands(self) -> None:
        def once(name: str, *arguments: object) -> None:
            seconds, cpu_seconds, megabytes = run(RATVEC, *arguments)
            row(name, seconds, cpu_seconds, round(megabytes))

        table("Command", "seconds", "CPU s", "MB")
        once("--help", "--help")
        every_format = [
            word for format in FORMATS.values() for word in ("-o", f"{self.out}.{format.extension}")
        ]
        for name, options in (("every format at once", every_format), ("--sensitive", ["--sensitive"])):
            once(f"classify {self.count:,}, {name}", "classify", self.many, "-m", self.model, *options)
        for entries in self.labelled[:20], self.labelled:
            fasta = datasets.write(entries, self.folder / "labelled.fasta")
            once(
                f"build {len(entries):,}",
                "build",
                fasta,
                "-o",
                built := self.folder / f"{len(entries)}.model",
            )
        once(f"evaluate {len(entries):,}", "evaluate", fasta)
        with throwaway("embedded") as service:
            os.environ["RATVEC_DATA_DIR"] = str(service.data)
            once("classify 1, building the starter first", "classify", self.one)
            once("classify 1, with the starter", "classify", self.one)
            service.run("models", "list")  # Creates the database.
            once("models import, of that build", "models", "import", built, "--name", "built", "--default")
            once("models list", "models", "list")
            once("models export", "models", "export", "built", "-o", archive := self.folder / "model.zip")
            once("classify 1, with that archive", "classify", self.one, "-m", archive)
            row("serve, until ready", timed(service.serve().start)[0], "-", "-")
            for count, path in (1, self.one), (self.count, self.many):
                once(f"submit {count:,}, with that model", "submit", path, "--server", service.url)


def _records(path: Path) -> list[Record]:
    with open_samples([path]) as samples:
        return list(Queries(samples, DEFAULTS, Cores(1), lambda _: None).records())


def _microseconds(work: Callable[[Iterable[Results]], Iterable], batches: list[Results]) -> int:
    start = time.process_time()
    deque(work(map(replace, batches)), 0)  # Copies, which have not made their rows yet.
    return round(1e6 * (time.process_time() - start) / sum(map(len, batches)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("model", type=Path)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--count", type=int, default=10_000, help="proteins in a large input")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        benchmark = Benchmark(args.data, args.model, args.count, Path(folder))
        for part in args.parts:
            getattr(benchmark, part)()


if __name__ == "__main__":
    main()
