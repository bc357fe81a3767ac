"""Measuring a method on a labelled set."""

from typing import Any

from classifier.core.progress import Progress, silent
from classifier.core.references import Reference
from classifier.methods.building import build


def evaluate(
    reference: Reference, *, method: str = "default", threads: int | None = None, progress: Progress = silent
) -> dict[str, Any]:
    """The held-out figures that a model of this reference would carry."""
    return build(reference, method=method, threads=threads, progress=progress).manifest["held_out"]
