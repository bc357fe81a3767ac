"""A built protein model, as far as it can be read without the compiled search."""

from functools import cached_property
from pathlib import Path

import numpy as np

from classifier import store
from classifier.proteins import Family, Label, Protein

KIND = "protein"
METHODS = ("default", "paper")
VECTOR_LENGTH = 127

FAMILY, START, END, EXACT, TANGLED = range(5)
"""The columns of the `domains` array. A tangled domain could not be told from another of its protein."""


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

    def validate(self) -> None:
        """Check a model from elsewhere: the compiled search trusts every index in it."""
        from classifier.validation import validate

        validate(self)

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

    @property
    def unit(self) -> int:
        """What the stored vectors were multiplied by, where they are whole numbers."""
        return VECTOR_LENGTH if self.arrays["vectors"].dtype == np.int8 else 1

    def protein_id(self, number: int) -> str:
        return self._text("ids", "id_starts", number)

    def family_numbers_of(self, protein: int) -> dict[int, None]:
        """In the order of its labels, each once."""
        starts = self._views["domain_starts"]
        return dict.fromkeys(self._views["domains"][starts[protein] * 5 : starts[protein + 1] * 5 : 5])

    def protein(self, number: int) -> Protein:
        first, last = self.arrays["domain_starts"][number : number + 2]
        labels = (
            Label(self.families[family].id, *((start + 1, end) if exact else ()))
            for family, start, end, exact, _ in self.arrays["domains"][first:last].tolist()
        )
        return Protein(self.protein_id(number), self._text("residues", "starts", number), tuple(labels))

    def _text(self, letters: str, starts: str, number: int) -> str:
        bounds = self._views[starts]
        return str(self._views[letters][bounds[number] : bounds[number + 1]], "utf-8", "replace")

    @cached_property
    def _views(self) -> dict[str, memoryview]:
        """Reading single items from these is several times faster than from arrays."""
        names = "ids", "id_starts", "residues", "starts", "domains", "domain_starts"
        return {name: self.arrays[name].reshape(-1).data for name in names}
