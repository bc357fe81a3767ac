"""What the benchmarks of the engine share: running programs side by side, and scoring them."""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np

from benchmarks import datasets, programs
from benchmarks.datasets import Entry
from benchmarks.programs import Call, Reference

Program = Callable[[Reference, Path], tuple[programs.Cost, dict[str, Call]]]
PROGRAMS: dict[str, Program] = {
    "ratvec": programs.ratvec,
    "ratvec --sensitive": lambda *inputs: programs.ratvec(*inputs, "--sensitive"),
    "diamond": programs.diamond,
    "diamond -e 10": lambda *inputs: programs.diamond(*inputs, "-e", "10"),
    "diamond --very-sensitive -e 10": lambda *inputs: programs.diamond(
        *inputs, "--very-sensitive", "-e", "10"
    ),
    "mmseqs -e 10": lambda *inputs: programs.mmseqs(*inputs, "-e", "10"),
}
USUAL = "ratvec", "diamond"
DOMAINS = Path(__file__).parent.parent / "tests" / "reference"


def score(entries: list[Entry], calls: dict[str, Call]) -> str:
    pairs = [(entry.families, calls.get(entry.id, Call())) for entry in entries]
    wanted, made = (sum(map(len, sets)) for sets in zip(*((t, c.assigned) for t, c in pairs), strict=True))
    good = sum(len(truth & call.assigned) for truth, call in pairs)
    figures = {"assigned": np.mean([bool(call.assigned) for _, call in pairs])}
    if wanted:
        figures = {
            "top-1": np.mean([call.nearest == truth for truth, call in pairs]),
            "recall": good / wanted,
            "precision": good / max(made, 1),
            "F1": 2 * good / (made + wanted),
            "all found": np.mean([truth <= call.assigned for truth, call in pairs]),
        }
    return "  ".join(f"{name} {value:.4f}" for name, value in figures.items())


def calibration_error(entries: list[Entry], calls: dict[str, Call]) -> float:
    confidence = np.array([calls[entry.id].confidence for entry in entries])
    right = np.array(
        [bool(entry.families) and calls[entry.id].nearest == entry.families for entry in entries]
    )
    return np.abs(np.bincount(np.minimum(confidence * 10, 9).astype(int), confidence - right)).sum() / len(
        entries
    )


class Parts:
    """Each public method of a subclass is a part. Models are built once, and kept in the work folder."""

    def __init__(self, data: Path, work: Path) -> None:
        self._data, self._work = data, work

    def _set(self, *names: str) -> list[Entry]:
        return datasets.read(*(self._data / "swissprot" / f"{name}.fasta.xz" for name in names))

    def _compare(
        self,
        reference: Reference,
        sets: dict[str, list[Entry]],
        names: tuple[str, ...] = USUAL,
        scored: bool = True,
    ) -> dict[str, dict[str, Call]]:
        """Run each program once on all `sets` together."""
        reference.model  # noqa: B018
        # A first call compiles the kernels and fills the page cache, as a first use does.
        programs.ratvec(reference, datasets.write(reference.entries[:1], self._work / "queries.fasta"))
        queries = datasets.write(
            (entry for entries in sets.values() for entry in entries), self._work / "queries.fasta"
        )
        print(f"\n{' + '.join(sets)} against {reference.folder.name}")
        outcomes = {}
        for name in names:
            cost, outcomes[name] = PROGRAMS[name](reference, queries)
            print(
                f"  {name:32}{cost.seconds:7.2f} s{cost.cpu_seconds:7.1f} CPU s{cost.megabytes:7.0f} MB",
                flush=True,
            )
            for title, entries in sets.items() if scored else ():
                print(f"      {title:16}{score(entries, outcomes[name])}")
        return outcomes


def main(kind: type[Parts], description: str | None) -> None:
    parts = [name for name in vars(kind) if not name.startswith("_")]
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("parts", nargs="*", default=parts, help=f"of: {', '.join(parts)}; all by default")
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    benchmarks = kind(arguments.data, arguments.work)
    for part in arguments.parts:
        getattr(benchmarks, part)()
