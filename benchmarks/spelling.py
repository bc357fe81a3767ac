"""Dutch spelling beside its peers: python -m benchmarks.spelling DATA [--parts PART...]

Models learn from all corrections but the last 1,000, and are tested on those. Everything runs on one
core. SymSpell is measured if `symspellpy` is installed.
"""

import argparse
import csv
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

from rapidfuzz import process
from rapidfuzz.distance import Levenshtein
from threadpoolctl import threadpool_limits

from classifier.spelling import files
from classifier.spelling.speller import Speller

TESTED = 1000
# CLIN28's other categories need the sentence: a valid but wrong word, or a missing or redundant one.
WORD_FORMS = (
    "nonworderror",
    "archaic",
    "spliterror",
    "runonerror",
    "missingpunctuation",
    "redundantpunctuation",
    "capitalizationerror",
)

Corrector = Callable[[list[str]], list[str]]


class Benchmark:
    def __init__(self, data: Path, word_list: Path) -> None:
        with word_list.open("rb") as words, (data / "dutch/frequencies.txt").open("rb") as frequencies:
            self.words, self.counts = files.read_words(words), files.read_frequencies(frequencies)
        self.valid = set(self.words)
        lines = [line.split("\t") for line in (data / "dutch/corrections.tsv").read_text().splitlines()]
        self.training = [(wrong, word) for wrong, right in lines[:-TESTED] for word in right.split(";")]
        self.test = [(wrong, right.split(";")) for wrong, right in lines[-TESTED:]]
        with (data / "dutch/clin28.tsv").open() as file:
            rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
        self.clin = [row for row in rows if row["class"] in WORD_FORMS]
        self.by_category: dict[str, list[bool]] = {}

    def measure(self, name: str, correct: Corrector) -> None:
        correct(["opwarmenn"])
        start = time.perf_counter()
        answers = correct([wrong for wrong, _ in self.test])
        each = (time.perf_counter() - start) / TESTED * 1000
        right = sum(answer in meant for answer, (_, meant) in zip(answers, self.test, strict=True))
        print(f"{name}: first suggestion right {right / TESTED:.3f}; {each:.2f} ms a word", flush=True)
        answers = correct([row["wrong"] for row in self.clin])
        self.by_category[name] = [a == row["right"] for a, row in zip(answers, self.clin, strict=True)]

    def ours(self, name: str, method: str, corrections: list[tuple[str, str]]) -> None:
        with tempfile.TemporaryDirectory() as folder:
            path, start = Path(folder, "model"), time.perf_counter()
            Speller.build(self.words, self.counts, corrections, method=method, threads=1).save(path)
            built, size = time.perf_counter() - start, sum(file.stat().st_size for file in path.iterdir())
            speller = Speller.open(path)
            self.measure(name, speller.correct)
            command = [Path(sys.executable).with_name("ratvec"), "spelling", "correct", "-m", path]
            text, start = "\n".join(wrong for wrong, _ in self.test).encode(), time.perf_counter()
            subprocess.run(command, input=text, stdout=subprocess.DEVNULL, check=True)
            print(
                f"  the command, whole process: {time.perf_counter() - start:.2f} s; built in {built:.0f} s; "
                f"{size / 1e6:.0f} MB; valid words unchanged: {speller.correct(self.words) == self.words}"
            )

    def peers(self) -> None:
        ranked = sorted(self.words, key=lambda word: -self.counts.get(word, 0))  # The first best is kept.
        self.measure(
            "rapidfuzz extractOne, then frequency",
            lambda words: [process.extractOne(w, ranked, scorer=Levenshtein.distance)[0] for w in words],
        )
        self.measure(
            "rapidfuzz cdist, then frequency",
            lambda words: [
                ranked[number]
                for start in range(0, len(words), 250)
                for number in process.cdist(
                    words[start : start + 250], ranked, scorer=Levenshtein.distance, dtype="uint8"
                ).argmin(axis=1)
            ],
        )
        if find_spec("symspellpy"):
            from symspellpy import SymSpell, Verbosity

            index = SymSpell()
            for word in self.words:
                index.create_dictionary_entry(word, int(self.counts.get(word, 1)))
            self.measure(
                "SymSpell",
                lambda words: [index.lookup(w, Verbosity.TOP, include_unknown=True)[0].term for w in words],
            )

    def print_categories(self) -> None:
        print("\nCLIN28, each item without its sentence. Reachable: only the correction is in the word list.")
        print("category", "items", "reachable", *self.by_category, sep=" | ")
        for category in (*WORD_FORMS, "all"):
            rows = {n: row for n, row in enumerate(self.clin) if category in (row["class"], "all")}
            listed = (row for row in rows.values() if row["right"] in self.valid)
            reachable = sum(row["wrong"] not in self.valid or row["wrong"] == row["right"] for row in listed)
            right = (sum(verdicts[n] for n in rows) for verdicts in self.by_category.values())
            print(category, len(rows), reachable, *right, sep=" | ")


def main() -> None:
    parts = ("default", "unlearnt", "paper", "peers")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--words", type=Path, default=Path("/usr/share/dict/dutch"), help="Debian's wdutch")
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    args = parser.parse_args()
    benchmark = Benchmark(args.data, args.words)
    with threadpool_limits(1):
        if "default" in args.parts:
            benchmark.ours("default", "default", benchmark.training)
        if "unlearnt" in args.parts:
            benchmark.ours("default without corrections", "default", [])
        if "paper" in args.parts:
            benchmark.ours("paper", "paper", [])
        if "peers" in args.parts:
            benchmark.peers()
    benchmark.print_categories()


if __name__ == "__main__":
    main()
