"""How long work reports on itself."""

from collections.abc import Callable

Progress = Callable[[str, float], None]
"""Called with the current step in plain words, and the share of the whole work done, from 0 to 1."""


def silent(step: str, share: float) -> None:
    """Report nothing."""
