"""A writer for each result format. It streams, and its bytes never depend on the batches."""

from __future__ import annotations

import datetime
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from classifier import __version__

if TYPE_CHECKING:  # The command line lists the formats in its help, which must not wait for NumPy.
    from classifier.model import Model
    from classifier.output.results import Results


class Run(NamedTuple):
    """What produced the results, beside their model."""

    version: str = __version__
    date: datetime.date | None = None  # Today, in UTC.


class Writer:
    """Is handed the batches, so that several writers can share one search."""

    def __init__(self, model: Model, run: Run) -> None:
        self.model, self.run = model, run

    @cached_property
    def program(self) -> str:
        return f"RatVec {self.run.version}"

    @cached_property
    def model_name(self) -> str:
        """What the model calls itself, which is the same wherever and under whatever name it is installed."""
        manifest = self.model.manifest
        checksum = f"(checksum {manifest['checksum']})" if "checksum" in manifest else ""
        parts = manifest["source"].get("name") or "Model", manifest["source"].get("release", ""), checksum
        return " ".join(" ".join(parts).split())

    def start(self) -> bytes:
        return b""

    def add(self, results: Results) -> bytes:
        raise NotImplementedError

    def finish(self) -> Iterable[bytes]:
        return ()

    def close(self) -> None:
        """Give up any temporary files, finished or not."""
