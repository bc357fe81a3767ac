"""How long work reports on itself."""

from collections.abc import Callable

Progress = Callable[[str, float], None]
"""Called with the current step in plain words, and the share of the whole work done, from 0 to 1."""


def silent(step: str, share: float) -> None:
    """Report nothing."""


def part_of(progress: Progress, start: float, end: float) -> Progress:
    """For a step that makes up this stretch of the whole work."""
    return lambda step, share: progress(step, start + share * (end - start))
