"""A built protein model: typed parts that each check themselves, readable without the compiled search."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import orjson

from classifier.core import columns
from classifier.core.checks import require
from classifier.core.references import Annotations, Family, Label, Protein, Reference
from classifier.errors import CorruptModelError, InputError
from classifier.model import store
from classifier.model.atlas import Atlas
from classifier.model.engines import ENGINES, Engine
from classifier.model.held_out import check_held_out
from classifier.model.migration import FORMAT_1_FAMILY, migrate
from classifier.model.proteins import Proteins
from classifier.model.seals import Seal, seal_of
from classifier.profiles.library import Library

KIND = store.Kind("protein", 2)
METHODS = "default", "paper"  # That a user can choose. A library alone has its own.


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Immutable, and memory-mapped once stored."""

    manifest: store.Manifest  # The method, parameters, source, report and held-out figures.
    families: list[Family]
    terms: dict[str, str]  # The names of GO terms.
    proteins: Proteins
    library: Library | None
    atlas: Atlas
    engine: Engine | None  # An outdated model has none. Its results still open, but it classifies nothing.
    validated: Seal = field(default_factory=Seal)

    @classmethod
    def open(cls, path: Path | str) -> "Model":
        """Verifies the checksums."""
        seal = seal_of(Path(path), "parts")
        return replace(cls.assemble(*store.load(Path(path), KIND)), validated=seal)

    @classmethod
    def assemble(cls, manifest: store.Manifest, arrays: store.Arrays) -> "Model":
        with _fitting():
            arrays, outdated = migrate(manifest, arrays), is_outdated(manifest)
            if outdated:
                arrays = {
                    name: each for name, each in arrays.items() if not name.startswith("library_lookup")
                }
            families = columns.unpack(Family, arrays["families"].tobytes(), FORMAT_1_FAMILY)
            return cls(
                manifest,
                [
                    f
                    if f.annotations == ()
                    else f._replace(annotations=tuple((a, b) for a, b in f.annotations))
                    for f in families
                ],
                orjson.loads(arrays["terms"].tobytes()),
                store.assemble(Proteins, arrays, "proteins"),
                store.assemble(Library | None, arrays, "library"),
                store.assemble(Atlas, arrays, "atlas"),
                None if outdated else store.assemble(ENGINES[manifest["method"]], arrays, "engine"),
            )

    def arrays(self) -> store.Arrays:
        return {
            "families": np.frombuffer(columns.pack(Family, self.families), np.uint8),
            "terms": np.frombuffer(orjson.dumps(self.terms), np.uint8),
            **store.flatten(self.proteins, "proteins"),
            **store.flatten(self.library, "library"),
            **store.flatten(self.atlas, "atlas"),
            **store.flatten(self.engine, "engine"),
        }

    def save(self, path: Path | str) -> None:
        store.save(Path(path), KIND, self.manifest, self.arrays())

    def validate(self) -> None:
        """Check a model from elsewhere: the compiled search trusts every index in it."""
        if self.validated.holds:
            return
        with _fitting():
            self._check_texts()
            check_held_out(self.manifest["held_out"])
            self.proteins.check(len(self.families))
            self.atlas.check(self.proteins.size, len(self.families))
            if self.library:
                self.library.check()
            if self.engine:
                shelf = self.engine.shelf
                require(bool(shelf) == bool(self.library and self.library.lookup), "library")
                if shelf and self.library:
                    shelf.check(self.library.size, len(self.families))
                self.engine.check(self.proteins, self.atlas.vectors)
        self.validated.put()

    def reference(self) -> Reference:
        """All that it was built from."""
        return Reference(
            list(map(self.protein, range(self.proteins.size))),
            {family.id: family for family in self.families},
            [line for line in self.manifest["report"] if line not in self.manifest.get("learnt_report", [])],
            self.terms,
            self.library.hmms() if self.library else {},
        )

    @cached_property
    def family_numbers(self) -> dict[str, int]:
        """Where each family id stands in `families` and in the atlas."""
        return {family.id: number for number, family in enumerate(self.families)}

    def protein_id(self, number: int) -> str:
        return self.proteins.ids.text(number)

    def consensus(self, profile: int) -> str:
        """Of a profile of the library."""
        assert self.library
        return self.library.profiles.centres.text(profile)

    def annotations(self, protein: int) -> Annotations:
        with _fitting():
            stored = orjson.loads(self.proteins.annotations.text(protein) or "{}")
            return tuple((name, str(value)) for name, value in stored.items())

    def protein(self, number: int) -> Protein:
        labels = tuple(
            Label(self.families[family].id, *((start + 1, end) if exact else ()))
            for family, start, end, exact, *_ in self.proteins.own_domains(number).tolist()
        )
        return Protein(
            self.protein_id(number), self.proteins.sequences.text(number), labels, self.annotations(number)
        )

    def _check_texts(self) -> None:
        manifest = self.manifest
        texts = [
            *manifest["report"],
            *manifest.get("learnt_report", []),
            *manifest["source"].values(),
            manifest.get("program_version", ""),
        ]
        require(
            isinstance(manifest["report"], list) and all(isinstance(text, str) for text in texts), "source"
        )
        json.dumps(manifest, ensure_ascii=False, allow_nan=False).encode()  # No page or database takes these.
        require(manifest["method"] in ENGINES and manifest["proteins"] == self.proteins.size, "manifest")
        require(manifest.get("profiles", 0) == (self.library.size if self.library else 0), "manifest")
        require(len(self.family_numbers) == len(self.families), "families")
        # Result tables print these as they are.
        printed = [text for *names, notes in self.families for text in (*names, *map("".join, notes))]
        require(
            not re.search(r"[\x00-\x1f\ud800-\udfff]", "".join([*printed, *self.terms.values()])), "families"
        )


def is_outdated(manifest: store.Manifest) -> bool:
    """Whether the model must be rebuilt before it can classify."""
    wanted = ENGINES[manifest["method"]].parameters()
    return manifest["format_version"] < KIND.version or manifest["parameters"] != wanted


@contextmanager
def _fitting() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, IndexError, AttributeError) as error:
        raise CorruptModelError(f"The model's parts do not fit together ({error}). Build it again.") from None
