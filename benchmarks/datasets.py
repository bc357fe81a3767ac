"""Inputs that the benchmarks derive from the data folder, always from the same seeds."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from xopen import xopen

AMINO_ACIDS = np.frombuffer(b"ACDEFGHIKLMNPQRSTVWY", np.uint8)


class Entry(NamedTuple):
    id: str
    label: str  # The header's second word.
    sequence: str

    @property
    def families(self) -> frozenset[str]:
        return frozenset(self.label.split(";")) - {"-"}


def read(*paths: Path) -> list[Entry]:
    entries = []
    for path in paths:
        with xopen(path) as file:
            for record in file.read()[1:].split("\n>"):
                header, *lines = record.split("\n")
                name, label, *_ = *header.split(), "-"
                entries.append(Entry(name, label, "".join(lines)))
    return entries


def write(entries: Iterable[Entry], out: Path) -> Path:
    with out.open("w") as file:
        file.writelines(f">{name} {label}\n{sequence}\n" for name, label, sequence in entries)
    return out


def mutated(sequence: str, share: float, random: np.random.Generator) -> str:
    letters = np.frombuffer(sequence.encode(), np.uint8).copy()
    places = np.flatnonzero(random.random(len(letters)) < share)
    letters[places] = AMINO_ACIDS[random.integers(len(AMINO_ACIDS), size=len(places))]
    return letters.tobytes().decode()


def write_mixture(data: Path, count: int, out: Path) -> Path:
    """Half from `typical` and half from a proteome, each with 3% of its residues substituted."""
    pools = read(data / "swissprot/typical.fasta.xz"), read(data / "proteomes/flavobacterium.fasta.gz")
    random = np.random.default_rng(count)
    drawn = (pools[number % 2][random.integers(len(pools[number % 2]))] for number in range(count))
    return write(
        (Entry(f"p{n}", "-", mutated(entry.sequence, 0.03, random)) for n, entry in enumerate(drawn)), out
    )
