"""Progress and messages, all on standard error."""

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from classifier.core.progress import Progress
from ratvec_site.cli.signals import stop_if_asked

_WIPE = "\r\x1b[K"  # A bar draws itself again below the message.
_NAMED = 10
_bars: list[object] = []


def say(message: str) -> None:
    """Messages quote users' files and servers' answers, which must not steer the terminal."""
    text = "".join(c if c.isprintable() or c == "\n" else "?" for c in message)
    try:
        print(f"{_WIPE}{text}" if _bars else text, file=sys.stderr)
    except OSError:  # Nobody listens any more, as after `2>&1 | head -1`. The work goes on.
        abandon(sys.stderr.fileno())


def abandon(descriptor: int) -> None:
    """Python would flush a broken stream once more at exit, and complain."""
    if (null := os.open(os.devnull, os.O_RDWR)) != descriptor:
        os.dup2(null, descriptor)
        os.close(null)


def say_sample(name: str, taken: str, refusal: str, one_of_several: bool) -> None:
    """That a lone file holds proteins goes without saying."""
    if refusal or one_of_several or not taken.endswith((" proteins.", " protein.")):
        say(f"{name or 'Input'}: {f'Left out. {refusal}' if refusal else taken}")


def say_refused(names: list[str], samples: int) -> None:
    if names and samples > 1:
        listed = ", ".join(names[:_NAMED]) + ", ..." * (len(names) > _NAMED)
        say(f"Left out {len(names):,} of {samples:,} files: {listed}")


def say_caveat(source: Mapping[str, str]) -> None:
    """Say what a model does not cover, and how to get one that does."""
    if caveat := source.get("caveat"):
        offer = (
            ""
            if "ratvec models fetch" in caveat
            else " For the full model, run: ratvec models fetch pfam --default"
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
        stop_if_asked()
        if bar is None:
            layout = "{desc} {percentage:3.0f}%|{bar}| {elapsed}, {remaining} left"
            width = os.get_terminal_size(sys.stderr.fileno()).columns or 80  # Some terminals state no size.
            bar = tqdm(
                desc=step, total=1.0, bar_format=layout, leave=False, miniters=0, ncols=width - 1, nrows=20
            )
            _bars.append(bar)
        if share < bar.n:
            bar.reset()
        bar.set_description_str(step, refresh=step != bar.desc)
        bar.update(min(share, 1.0) - bar.n)

    try:
        yield report
    finally:
        if bar is not None:
            _bars.pop()
            bar.close()


class _Lines:
    def __init__(self) -> None:
        self._last = ("", 0)

    def report(self, step: str, share: float) -> None:
        stop_if_asked()
        if (state := (step, int(10 * share))) != self._last:
            self._last = state
            say(f"{share:4.0%} {step}")
