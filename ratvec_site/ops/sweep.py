"""The one remedy for killed workers, lost messages and old jobs.

Every worker runs it, on a timer that needs no broker, so each part is idempotent.
"""

import logging
import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import timedelta
from typing import Any

from django.apps import apps
from django.conf import settings
from django.contrib.sessions.backends.db import SessionStore
from django.db.models.functions import Now
from django.utils import timezone

from ratvec_site import celery, storage
from ratvec_site.accounts.sign_in import forget_old_attempts
from ratvec_site.jobs import operations, queue
from ratvec_site.jobs.models import ACTIVE, DELETED, RECEIVING, Job, JobStep, Lane, Worker, mark_deleted
from ratvec_site.leases import Leased, State

ABANDONED = timedelta(days=1)  # No upload or scratch file is in use for this long.
BATCH = 50  # Jobs removed in one go, so that the worker's heartbeat is not held up.

logger = logging.getLogger(__name__)


def running(**conditions: Any) -> Iterator[Leased]:
    for model in apps.get_models():
        if issubclass(model, Leased):
            yield from model._default_manager.filter(state=State.RUNNING, **conditions)


def recover_expired() -> None:
    for work in running(beat_at__lt=Now() - settings.LEASE):
        logger.warning("%s: its lease expired.", work)
        work.lose(crashed=False)


def follow_the_clock() -> None:
    """Once the clock is set back, leases would not expire and jobs would get no turn until it caught up."""
    ahead = Now() + settings.LEASE
    for work in running(beat_at__gt=ahead):
        work.update_if_held()
    active = Job.objects.filter(status__in=ACTIVE)
    for served in (active, Lane.objects.filter(pk__in=active.values("lane"))):
        if (early := served.filter(served_at__gt=ahead)).exists():
            early.update(served_at=None)


def recover_dead(worker_key: str, worker_lives: Callable[[], bool]) -> None:
    """A worker need not wait for the lease of a process of its own, and it alone can tell a crash."""
    for work in running(worker_key=worker_key):
        try:
            os.kill(work.pid, 0)
        except OSError:
            logger.warning("%s: its process died.", work)
            work.lose(crashed=worker_lives())


def wake_idle(worker_key: str, processes: int) -> int:
    """How many of this worker's processes were called to waiting work."""
    if not queue.jobs_with_waiting_steps().exists():
        return 0
    idle = processes - sum(isinstance(work, JobStep) for work in running(worker_key=worker_key))
    return idle if idle > 0 and celery.wake(idle) else 0


def remove_old_jobs() -> None:
    now = timezone.now()
    for job in Job.objects.filter(expires_at__lt=now)[:BATCH]:
        if mark_deleted(pk=job.pk, expires_at__lt=now):  # Unless it was retried a moment ago.
            logger.info("%s expired.", job)
    for job in Job.with_hidden.filter(status=RECEIVING, created_at__lt=now - ABANDONED)[:BATCH]:
        operations.abandon(job)
    for job in Job.with_hidden.filter(status=DELETED)[:BATCH]:
        operations.purge(job)


def measure_old_jobs() -> bool:
    """The first release kept no count of a job's bytes. False means that all have one."""
    jobs = list(Job.objects.filter(bytes=0)[:BATCH])
    for job in jobs:
        Job.objects.filter(pk=job.pk, bytes=0).update(bytes=storage.files.folder_size(job.prefix) or 1)
    return bool(jobs)


def tidy() -> None:
    """What can wait for an hour."""
    forget_old_attempts()
    SessionStore.clear_expired()
    Worker.objects.filter(seen_at__lt=Now() - ABANDONED).delete()
    for path in settings.FILE_UPLOAD_TEMP_DIR.iterdir():
        with suppress(FileNotFoundError):
            if time.time() - path.stat().st_mtime > ABANDONED.total_seconds():
                shutil.rmtree(path) if path.is_dir() else path.unlink()
