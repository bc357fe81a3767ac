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


class Learnt(NamedTuple):
    proteins: Proteins  # In the method's order, with the ranges that it inferred.
    vectors: np.ndarray
    engine: Engine
    held_out: dict[str, Any]


class Outcome(NamedTuple):
    """What a method finds for a set of queries: see `Results`."""

    hits: np.ndarray
    blocks: np.ndarray
    calls: np.ndarray
    vectors: np.ndarray


class Searcher(Protocol):
    def search(self, queries: Sequences, options: Options) -> Outcome:
        """A query's outcome depends on no other query."""

    def embed(self, queries: Sequences) -> np.ndarray: ...

    def hiding(self, hidden: np.ndarray) -> "Searcher":
        """The same without the marked proteins, to test a model on its own reference."""


class Method(Protocol):
    def learn(
        self, proteins: Proteins, families: list[Family], threads: int | None, progress: Progress
    ) -> Learnt: ...

    def searcher(self, model: Model) -> Searcher: ...


def method_named(name: str) -> Method:
    """Imported only now, so that neither slows the other's start."""
    method: Any = import_module(f"classifier.methods.{name}")
    return method
