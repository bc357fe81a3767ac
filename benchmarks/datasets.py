"""Inputs that the benchmarks derive from the data folder, always from the same seeds."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from xopen import xopen

AMINO_ACIDS = np.frombuffer(b"ACDEFGHIKLMNPQRSTVWY", np.uint8)


class Entry(NamedTuple):
    id: str
    label: str  # The header's second word.
    sequence: str

    @property
    def families(self) -> frozenset[str]:
        return families(self.label)


def families(cell: str) -> frozenset[str]:
    return frozenset(cell.split(";")) - {"-", ""}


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
    return write(mixture(pools, count), out)


def mixture(pools: tuple[list[Entry], list[Entry]], count: int) -> Iterable[Entry]:
    random = np.random.default_rng(count)
    drawn = (pools[number % 2][random.integers(len(pools[number % 2]))] for number in range(count))
    return (Entry(f"p{n}", "-", mutated(entry.sequence, 0.03, random)) for n, entry in enumerate(drawn))


def decoys(entries: list[Entry]) -> list[Entry]:
    """Each protein shuffled, and as many runs of few letters and of short repeats."""
    random = np.random.default_rng(1)
    sequences = ["".join(random.permutation(list(entry.sequence))) for entry in entries]
    for number, entry in enumerate(entries):
        few = random.choice(AMINO_ACIDS, random.integers(1, 8))
        letters = (
            np.resize(few, len(entry.sequence)) if number % 2 else random.choice(few, len(entry.sequence))
        )
        sequences.append(mutated(letters.tobytes().decode(), 0.1, random))
    return [Entry(f"decoy{number}", "-", sequence) for number, sequence in enumerate(sequences)]


def fusions(entries: list[Entry], count: int) -> list[Entry]:
    """Two proteins of different families, end to end."""
    pairs = np.random.default_rng(2).integers(len(entries), size=(count, 2))
    return [
        Entry(f"fusion{number}", f"{a.label};{b.label}", a.sequence + b.sequence)
        for number, (a, b) in enumerate((entries[a], entries[b]) for a, b in pairs)
        if a.label != b.label
    ]


def whole_swissprot(entries: list[Entry], count: int, family_count: int) -> list[Entry]:
    """A reference of this size, from copies of real proteins.

    Each copy has its letters exchanged and families of its own: members stay as alike as they were,
    and different copies are unrelated.
    """
    random = np.random.default_rng(3)
    made: list[Entry] = []
    for copy in range(-(-count // len(entries))):
        table = bytes.maketrans(
            AMINO_ACIDS.tobytes(), _similar_alphabet(random) if copy else AMINO_ACIDS.tobytes()
        )
        made += [
            Entry(f"{e.id}_{copy}", f"{min(e.families)}_{copy}", e.sequence.translate(table)) for e in entries
        ]
    made = [made[index] for index in np.sort(random.permutation(len(made))[:count])]
    # Families are then split at random, until there are enough.
    parts = family_count / len({entry.label for entry in made})
    return [e._replace(label=f"{e.label}_{int(random.random() * parts * 1.25)}") for e in made]


def _similar_alphabet(random: np.random.Generator) -> bytes:
    """The amino acids, exchanged at random among those that are about equally common."""
    groups = "AGLSVE", "IKRDT", "PNQF", "YMH", "CW"
    swap = {a: b for group in groups for a, b in zip(group, random.permutation(list(group)), strict=True)}
    return "".join(swap[letter] for letter in AMINO_ACIDS.tobytes().decode()).encode()


def path_score(query: str, target: str, hit: dict[str, Any], matrix: Any) -> float:
    """What a neighbour's CIGAR earns, where a gap of n costs 11 + n."""
    row, column, score = hit["query_start"] - 1, hit["start"] - 1, 0.0
    for count, kind in re.findall(r"(\d+)(\w)", hit["cigar"]):
        pairs = zip(query[row : row + int(count)], target[column : column + int(count)], strict=False)
        score += sum(matrix[a][b] for a, b in pairs) if kind == "M" else -11 - int(count)
        row, column = row + int(count) * (kind != "D"), column + int(count) * (kind != "I")
    return score
