"""Ctrl-C, SIGTERM and a hang-up unwind the command, so that it leaves no drafts behind."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

_received: list[int] = []


@contextmanager
def stopping_cleanly() -> Iterator[None]:
    """A signal that is ignored, as under `nohup`, stays so."""
    numbers = signal.SIGINT, signal.SIGTERM, signal.SIGHUP
    heard = [number for number in numbers if signal.getsignal(number) != signal.SIG_IGN]
    previous = {number: signal.signal(number, _receive) for number in heard}
    try:
        yield
    finally:
        _received.clear()
        for number, handler in previous.items():
            signal.signal(number, handler)


def stop_if_asked() -> None:
    """A library's callback can swallow the exception, so every report of progress raises it again."""
    if _received:
        raise KeyboardInterrupt if _received[0] == signal.SIGINT else SystemExit(128 + _received[0])


def _receive(number: int, frame: object) -> None:
    _received.append(number)
    stop_if_asked()
