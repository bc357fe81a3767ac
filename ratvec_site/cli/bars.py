"""Progress and messages, all on standard error."""

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from classifier.core.progress import Progress


def say(message: str) -> None:
    """Messages quote users' files and servers' answers, which must not steer the terminal."""
    print("".join(c if c.isprintable() or c == "\n" else "?" for c in message), file=sys.stderr)


def say_caveat(source: Mapping[str, str]) -> None:
    """Say what a model does not cover, and how to get one that does."""
    if caveat := source.get("caveat"):
        offer = (
            ""
            if "ratvec models fetch" in caveat
            else " For the full model, run: ratvec models fetch swissprot"
        )
        say(f"Note: {caveat}{offer}")


def say_tally(counts: Mapping[str, int]) -> None:
    say(", ".join(f"{counts[status]:,} {status}" for status in ("assigned", "unassigned", "skipped")) + ".")


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar on a terminal; in a log, a line for each step and for each tenth of the work."""
    if not sys.stderr.isatty():
        yield _Lines().report
        return
    from tqdm import tqdm

    bar = None

    def report(step: str, share: float) -> None:
        nonlocal bar
        if bar is None:
            layout = "{desc} {percentage:3.0f}%|{bar}| {elapsed}, {remaining} left"
            width = os.get_terminal_size(sys.stderr.fileno()).columns or 80  # Some terminals state no size.
            bar = tqdm(
                desc=step, total=1.0, bar_format=layout, leave=False, miniters=0, ncols=width - 1, nrows=20
            )
        if share < bar.n:
            bar.reset()
        bar.set_description_str(step, refresh=step != bar.desc)
        bar.update(min(share, 1.0) - bar.n)

    try:
        yield report
    finally:
        if bar is not None:
            bar.close()


class _Lines:
    def __init__(self) -> None:
        self._last = ("", 0)

    def report(self, step: str, share: float) -> None:
        if (state := (step, int(10 * share))) != self._last:
            self._last = state
            say(f"{share:4.0%} {step}")
