"""How the threads of a web process share it, so that pages stay quick beside any number of transfers.

A request runs in one of many places, each with room for a database connection. Long work, such as an
upload or a download, goes on in turns instead, so that few threads compete with pages for the
interpreter. A request that waits holds neither. Outside a web server all of this does nothing.
"""

import heapq
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from ratvec_site.database import hang_up

PLACES = 38  # With the turns, those of two processes fit PostgreSQL's 100 connections.
TURNS = 2  # One can work while the other waits for storage.
_TURN_SECONDS = 0.05
_MOST_DELAY = 10  # Seconds by which work that has had many turns lets newer work go first.

T = TypeVar("T")


class _Queue:
    """Admits `size` threads at a time, the lowest rank first. One that is `overdue` stops counting."""

    def __init__(self, size: int, overdue: float = 3600) -> None:
        self._size, self._overdue, self._lock = size, overdue, threading.Lock()
        self._inside: dict[int, float] = {}  # Since when each thread is.
        self._waiting: list[tuple[float, int, threading.Event]] = []

    def enter(self, rank: float) -> None:
        with self._lock:
            heapq.heappush(self._waiting, (rank, threading.get_ident(), called := threading.Event()))
            self._admit()
        while not called.is_set():
            hang_up()
            if not called.wait(self._overdue):
                with self._lock:
                    self._admit()

    def leave(self) -> None:
        with self._lock:
            del self._inside[threading.get_ident()]
            self._admit()

    def _admit(self) -> None:
        now = time.monotonic()
        counted = sum(now - since < self._overdue for since in self._inside.values())
        for _ in range(min(self._size - counted, len(self._waiting))):
            _, thread, called = heapq.heappop(self._waiting)
            self._inside[thread] = now
            called.set()


class _Request(threading.local):
    held: _Queue | None = None
    since = 0.0
    turns = 0


_places, _turns, _request = _Queue(PLACES), _Queue(TURNS, overdue=2), _Request()


def _enter(queue: _Queue) -> None:
    queue.enter(time.monotonic() + min(_request.turns, _MOST_DELAY))
    _request.held, _request.since = queue, time.monotonic()


def _leave() -> _Queue | None:
    held, _request.held = _request.held, None
    if held:
        held.leave()
    return held


@contextmanager
def request(long: bool) -> Iterator[None]:
    """Around a whole request. A `long` one starts in turns, so that a burst of them delays no page."""
    _request.turns = 0
    _enter(_turns if long else _places)
    try:
        yield
    finally:
        _leave()


@contextmanager
def aside() -> Iterator[None]:
    """Around waiting, for a client or for anything else."""
    hang_up()
    held = _leave()
    try:
        yield
    finally:
        if held:
            _enter(held)


def take() -> None:
    """Before each piece of long work. Never inside a transaction, whose locks others may need."""
    if _request.held is _places:
        _leave()
        _enter(_turns)
    elif _request.held and time.monotonic() - _request.since > _TURN_SECONDS:
        _request.turns += 1
        _leave()
        _enter(_turns)


def over(pieces: Iterable[T]) -> Iterator[T]:
    """Each piece is made, and used, in a turn."""
    take()
    for piece in pieces:
        yield piece
        take()


@contextmanager
def among(few: threading.Semaphore) -> Iterator[None]:
    """Around work that takes too much memory for all to be in the middle of it."""
    if not few.acquire(blocking=False):
        with aside():
            few.acquire()
    try:
        yield
    finally:
        few.release()
