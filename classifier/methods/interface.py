"""What a method must do."""

from importlib import import_module
from typing import Any, NamedTuple, Protocol

import numpy as np

from classifier.core.options import Options
from classifier.core.progress import Progress
from classifier.core.references import Family
from classifier.core.sequences import Sequences
from classifier.model import Model
from classifier.model.engines import Engine
from classifier.model.proteins import Proteins
from classifier.output.findings import Findings
from classifier.profiles.library import Library


class Sources(NamedTuple):
    families: list[Family]
    proteins: Proteins
    library: Library | None


class Learnt(NamedTuple):
    proteins: Proteins  # In the method's order, with the ranges that it inferred.
    vectors: np.ndarray
    engine: Engine
    held_out: dict[str, Any]
    report: list[str]


class Searcher(Protocol):
    def search(self, queries: Sequences, options: Options) -> Findings:
        """What is found for a query depends on no other query."""

    def hiding(self, hidden: np.ndarray) -> "Searcher":
        """The same without the marked proteins, to test a model on its own reference."""


class Method(Protocol):
    def learn(self, sources: Sources, threads: int | None, progress: Progress) -> Learnt: ...

    def searcher(self, model: Model) -> Searcher: ...


def method_named(name: str) -> Method:
    """Imported only now, so that none slows another's start."""
    method: Any = import_module(f"classifier.methods.{name}")
    return method
