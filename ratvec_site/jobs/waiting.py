"""Long polls. One thread asks the database for all of them, so those who wait hold no connection."""

import threading
import time
from functools import cache

from django.db import Error, connection

from ratvec_site import turns
from ratvec_site.jobs.models import ACTIVE, Job

MAX_SECONDS = 50  # Proxies give up after a minute.
MAX_WAITING = 400  # In one process, which must keep threads free for other requests.

_changed = threading.Condition()
_waiting: dict[threading.Event, int] = {}


def wait_for_end(job: Job, seconds: float) -> None:
    """Return when the job ends or the time is up, or sooner if too many are waiting."""
    ended = threading.Event()
    with _changed:
        if len(_waiting) >= MAX_WAITING:
            seconds = min(seconds, 0.25)
        _waiting[ended] = job.number
        _start_watching()
        _changed.notify()
    with turns.aside():
        ended.wait(min(seconds, MAX_SECONDS))
    with _changed:
        del _waiting[ended]


@cache
def _start_watching() -> None:
    threading.Thread(target=_watch, daemon=True).start()


def _watch() -> None:
    eager_until = 0.0
    while True:
        with _changed:
            # Small jobs end within moments of the call, so look often at first.
            pause = 0.01 if time.monotonic() < eager_until else 0.05
            if _changed.wait(pause) or not _waiting:
                _changed.wait_for(lambda: _waiting)
                eager_until = time.monotonic() + 0.5
            waiting = dict(_waiting)
        try:
            jobs = Job.objects.filter(pk__in=waiting.values(), status__in=ACTIVE)
            active = set(jobs.values_list("pk", flat=True))
        except Error:
            connection.close()
            time.sleep(0.5)
            continue
        for ended, number in waiting.items():
            if number not in active:
                ended.set()
