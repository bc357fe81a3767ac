"""Work on several cores, in order and in bounded memory."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from threading import Semaphore
from typing import Any, TypeVar

import numpy as np

from classifier.core.cgroups import cpu_quota
from classifier.core.ragged import runs

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


def core_count() -> int:
    """Those that this process may use."""
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(count, cpu_quota() or count)


class Cores(int):
    """A number of threads that several `ordered_map`s share, so that together they use no more."""

    def __init__(self, count: int) -> None:
        self._free = Semaphore(count)

    def run(self, function: Callable[..., Outcome], *arguments: Any) -> Outcome:
        """The function must not itself wait for one of these cores."""
        with self._free:
            return function(*arguments)


def ordered_map(
    function: Callable[[Item], Outcome], items: Iterable[Item], threads: int | None
) -> Iterator[Outcome]:
    """Like `map`, reading only a little ahead. With `threads` None, on every core."""
    threads = threads or core_count()
    if isinstance(threads, Cores):
        function = partial(threads.run, function)
    pool = ThreadPoolExecutor(threads)
    waiting: deque[Future[Outcome]] = deque()
    try:
        for item in items:
            waiting.append(pool.submit(function, item))
            if len(waiting) > 2 * threads:
                yield waiting[0].result()
                waiting.popleft()
        while waiting:
            yield waiting[0].result()
            waiting.popleft()
    finally:
        pool.shutdown(wait=not waiting, cancel_futures=True)  # Ctrl-C does not wait for a long step.


def in_parts(
    function: Callable[[np.ndarray], Outcome], sizes: np.ndarray, threads: int | None, part: int = 200_000
) -> Iterator[Outcome]:
    """Call `function` on runs of indices whose `sizes` add up to about `part`."""
    return ordered_map(function, (np.arange(*run) for run in runs(sizes, part)), threads)
