"""Ctrl-C, SIGTERM and a hang-up unwind the command, so that it leaves no drafts behind."""

import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

_received: list[tuple[int, float]] = []


@contextmanager
def stopping_cleanly() -> Iterator[None]:
    """A signal that is ignored, as under `nohup`, stays so."""
    numbers = signal.SIGINT, signal.SIGTERM, signal.SIGHUP
    heard = [number for number in numbers if signal.getsignal(number) != signal.SIG_IGN]
    previous = {number: signal.signal(number, _receive) for number in heard}
    # Python complains of an exception that it has to drop, as one in a finaliser.
    complain = sys.unraisablehook
    sys.unraisablehook = lambda dropped: None if _received else complain(dropped)
    try:
        yield
    except Exception:  # A library may have turned it into an error of its own.
        stop_if_asked()
        raise
    finally:
        sys.unraisablehook = complain
        _received.clear()
        for number, handler in previous.items():
            signal.signal(number, handler)


def stop_if_asked() -> None:
    """A library's callback can swallow the exception, so every report of progress raises it again."""
    if _received:
        number, _ = _received[0]
        raise KeyboardInterrupt if number == signal.SIGINT else SystemExit(128 + number)


def _receive(number: int, frame: object) -> None:
    """A batch system may signal twice at once, and the second must not cut the tidying short."""
    if not _received or time.monotonic() > _received[-1][1] + 1:
        _received.append((number, time.monotonic()))
        stop_if_asked()
