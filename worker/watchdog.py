"""Ends a process whose step hangs, which its heartbeat alone would keep leased for ever.

The timer needs nothing of the interpreter, so it also ends a loop in compiled code. It logs where each
thread stood, and the sweep then takes the step up as after any crash.
"""

import faulthandler
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings

_STANDARD_ERROR = 2  # Celery puts a logger in the place of `sys.stderr`.


def reset() -> None:
    """The step has made progress."""
    faulthandler.dump_traceback_later(settings.HUNG_SECONDS, exit=True, file=_STANDARD_ERROR)


@contextmanager
def watching() -> Iterator[None]:
    reset()
    try:
        yield
    finally:
        faulthandler.cancel_dump_traceback_later()
