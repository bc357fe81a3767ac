"""Trying an HTTP request again, for as long as its failure may pass."""

import time
from collections.abc import Callable
from typing import TypeVar

import httpx
import tenacity

FIRST_PAUSE, LONGEST_PAUSE = 0.25, 30  # Seconds, doubling. A server may ask for more.
_TICK = 0.2
_PASSING = (408, 429, 500, 502, 503, 504)

T = TypeVar("T")


class NotNow(Exception):
    """A failure that may pass. Its message is the cause."""

    def __init__(self, cause: str, response: httpx.Response | None = None) -> None:
        super().__init__(cause)
        asked = response.headers.get("Retry-After", "") if response is not None else ""
        self.seconds = int(asked) if asked.isdecimal() else 0


def may_pass(response: httpx.Response) -> bool:
    return response.status_code in _PASSING


def patiently(
    attempt: Callable[[], T], patience: Callable[[], float], waiting: Callable[[Exception], None]
) -> T:
    """Repeat `attempt` while it raises NotNow or httpx.RequestError.

    The last failure is raised when a pause would end over `patience()` seconds after the first one.
    `waiting` is given the failure several times a second during a pause, and may raise to cancel.
    """
    backoff = tenacity.wait_exponential(FIRST_PAUSE, LONGEST_PAUSE)
    failures: list[tuple[float, Exception]] = []

    def note(state: tenacity.RetryCallState) -> None:
        error = state.outcome and state.outcome.exception()
        assert isinstance(error, Exception)
        failures.append((time.monotonic(), error))

    def sleep(seconds: float) -> None:
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            waiting(failures[-1][1])
            time.sleep(min(left, _TICK))

    return tenacity.Retrying(
        retry=tenacity.retry_if_exception_type((NotNow, httpx.RequestError)),
        after=note,
        wait=lambda state: max(backoff(state), getattr(failures[-1][1], "seconds", 0)),
        stop=lambda state: time.monotonic() + state.upcoming_sleep > failures[0][0] + patience(),
        sleep=sleep,
        reraise=True,
    )(attempt)
