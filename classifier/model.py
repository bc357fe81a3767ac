"""A built protein model, as far as it can be read without the compiled search."""

from functools import cached_property
from pathlib import Path

import numpy as np

from classifier import store
from classifier.proteins import Family, Label, Protein

KIND = "protein"
METHODS = ("default", "paper")


class Model:
    """An immutable, memory-mapped model. Opening it verifies every checksum."""

    def __init__(self, manifest: store.Manifest, arrays: store.Arrays) -> None:
        self.manifest = manifest
        self.arrays = arrays

    @classmethod
    def open(cls, path: Path | str) -> "Model":
        return cls(*store.load(Path(path), KIND))

    def save(self, path: Path | str) -> None:
        store.save(Path(path), KIND, self.manifest, self.arrays)

    @cached_property
    def families(self) -> list[Family]:
        return [Family(*fields) for fields in self.manifest["families"]]

    @cached_property
    def family_numbers(self) -> dict[str, int]:
        """Where each family id stands in `families`, `family_sizes` and `family_map`."""
        return {family.id: number for number, family in enumerate(self.families)}

    @property
    def family_sizes(self) -> np.ndarray:
        return self.arrays["family_sizes"]

    @property
    def family_map(self) -> np.ndarray:
        """An (x, y) from 0 to 1 for each family; similar families lie close."""
        return self.arrays["family_map"]

    def protein_id(self, number: int) -> str:
        return self._text("ids", "id_starts", number)

    def protein(self, number: int) -> Protein:
        first, last = self.arrays["domain_starts"][number : number + 2]
        labels = (
            Label(self.families[family].id, *((start + 1, end) if exact else ()))
            for family, start, end, exact in self.arrays["domains"][first:last].tolist()
        )
        return Protein(self.protein_id(number), self._text("residues", "starts", number), tuple(labels))

    def _text(self, letters: str, starts: str, number: int) -> str:
        start, end = self.arrays[starts][number : number + 2]
        return self.arrays[letters][start:end].tobytes().decode()
