"""One worker: a Celery pool, builders when needed, and the sweep.

The sweep has this process to itself, because Celery's main process forks, and an open SQLite
connection must not cross a fork. The children are started by name: this package imports no worker.
"""

import logging
import os
import select
import socket
import threading
import time
import uuid
from contextlib import suppress

from django.conf import settings
from django.db import Error, connection
from django.db.models.functions import Now

from classifier import __version__
from ratvec_site.accounts import mail
from ratvec_site.catalogue import builds, upkeep
from ratvec_site.catalogue.models import Build, ModelVersion
from ratvec_site.jobs import outbox, queue
from ratvec_site.jobs.models import Worker
from ratvec_site.leases import WORKER_VARIABLE
from ratvec_site.ops import processes, sweep

POOL_VARIABLES = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "CELERY_SKIP_CHECKS": "1"}

logger = logging.getLogger(__name__)


class Supervisor:
    def __init__(self, size: int, site: str) -> None:
        self.size, self.site = size, site
        self.key = uuid.uuid4().hex
        self.ready = False
        self.awaited: Build | None = None  # The build of the default model, while there is none to use.
        self._pool: processes.Process | None = None
        self._builders: dict[str, processes.Process] = {}
        self._postman: threading.Thread | None = None
        self._measuring = True
        self._ready_in, self._ready_out = os.pipe()
        self._pause = min(settings.LEASE.total_seconds() / 8, 1)  # Between sweeps.
        self._unanswered = 0.0  # Seconds of sweeps, so that a pause of the whole worker does not count.
        self._last: dict[str, float] = {}

    def tick(self) -> None:
        """Call this several times a second."""
        if select.select([self._ready_in], [], [], 0)[0]:
            os.read(self._ready_in, 64)
            self.ready = True
            self._last.clear()
        try:
            if self._due("sweep", self._pause):
                self._sweep()
        except Exception as error:  # Whatever it was, the next sweep must still run.
            if self._due("complain", 30):
                logger.warning("The sweep failed: %s", error, exc_info=not isinstance(error, Error | OSError))
            connection.close()

    def stop(self) -> None:
        processes.stop([self._pool, *self._builders.values()])
        if self._postman:  # An email that is sent, but not noted as sent, would go twice.
            self._postman.join(processes.GRACE)
        with suppress(Error):
            Worker.objects.filter(pk=self.key).delete()
            for work in sweep.running(worker_key=self.key):
                work.release()

    def _sweep(self) -> None:
        building = {line for line, builder in self._builders.items() if builder.poll() is None}
        pool_lives = self._pool_lives()
        sweep.recover_dead(self.key, self._pool_lives)
        if self._due("upkeep", 2):
            upkeep.run()
        default = ModelVersion.objects.filter(is_default=True).first()
        self.awaited = upkeep.awaited_build(default)
        # Started after that build, the pool finds its kernels compiled.
        if not pool_lives and (not self.awaited or queue.jobs_with_waiting_steps().exists()):
            self._start_pool(default)
        if (self.ready or self.awaited) and self._due("beat", settings.LEASE.total_seconds() / 4):
            about = {"host": socket.gethostname(), "processes": self.size, "program_version": __version__}
            Worker.objects.update_or_create(key=self.key, defaults=about | {"seen_at": Now()})
        if self._due("clock", settings.LEASE.total_seconds() / 4):
            sweep.follow_the_clock()
        sweep.recover_expired()
        self._wake_pool()
        for line in set(builds.waiting_lines()) - building:
            self._builders[line] = processes.start(
                "worker.builder", line, variables={WORKER_VARIABLE: self.key}
            )
        self._send_mail()
        sweep.remove_old_jobs()
        self._measuring = self._measuring and sweep.measure_old_jobs()
        if self._due("tidy", 3600):
            sweep.tidy()

    def _send_mail(self) -> None:
        """In a thread, so that a slow mail server holds up no sweep."""
        if mail.available() and not (self._postman and self._postman.is_alive()) and outbox.due().exists():
            self._postman = threading.Thread(target=outbox.send_due, args=[self.site], daemon=True)
            self._postman.start()

    def _wake_pool(self) -> None:
        """A pool that lives but never answers would leave jobs waiting for ever, so it is replaced."""
        all_idle = self.ready and sweep.wake_idle(self.key, self.size) == self.size
        self._unanswered = self._unanswered + self._pause if all_idle else 0
        if self._pool and self._unanswered > settings.LEASE.total_seconds() + 5:
            logger.error("The worker's pool does not answer.")
            self._pool.kill()

    def _pool_lives(self) -> bool:
        return self._pool is not None and self._pool.poll() is None

    def _start_pool(self, model: ModelVersion | None) -> None:
        if self._pool:
            logger.error("The worker's pool ended (status %s). Starting another.", self._pool.returncode)
        self.ready = False
        self._pool = processes.start(
            "worker.pool",
            self.size,
            self._ready_out,
            *([model.folder()] if model and not model.outdated else []),
            fds=[self._ready_out],
            variables=POOL_VARIABLES | {WORKER_VARIABLE: self.key},
        )

    def _due(self, duty: str, seconds: float) -> bool:
        now = time.monotonic()
        if due := duty not in self._last or now - self._last[duty] >= seconds:
            self._last[duty] = now
        return due
