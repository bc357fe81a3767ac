"""Work that one process at a time holds, for as long as it keeps saying so."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, Self

from django.conf import settings
from django.db import Error, connection, models, transaction
from django.db.models import F
from django.db.models.functions import Now

WORKER_VARIABLE = "RATVEC_WORKER_KEY"  # How a worker's processes learn whose they are.


class LeaseLost(Exception):
    """The work was cancelled, or has gone to another worker."""


class State(models.TextChoices):
    WAITING = "waiting"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


class Leased(models.Model):
    """Every change is a conditional UPDATE. Times are the database's, so clocks need not agree."""

    MAX_CRASHES = 3
    MAX_FAILURES = 20

    state = models.CharField(max_length=10, choices=State, default=State.WAITING, editable=False)
    attempts = models.PositiveIntegerField(default=0, editable=False)  # Only grows: it names the lease.
    failures = models.PositiveIntegerField(default=0, editable=False)  # Attempts lost, for any reason.
    crashes = models.PositiveIntegerField(default=0, editable=False)  # Those in which it alone died.
    worker_key = models.CharField(max_length=32, blank=True, editable=False)
    pid = models.PositiveIntegerField(default=0, editable=False)
    beat_at = models.DateTimeField(null=True, editable=False)

    class Meta:
        abstract = True

    def claim(self, **fields: Any) -> bool:
        """Take the lease, unless anybody else has since this row was read."""
        taken = self._this_attempt(State.WAITING).update(
            state=State.RUNNING,
            attempts=F("attempts") + 1,
            worker_key=os.environ.get(WORKER_VARIABLE, ""),
            pid=os.getpid(),
            beat_at=Now(),
            **fields,
        )
        if taken:
            self.state, self.attempts = State.RUNNING, self.attempts + 1
        return bool(taken)

    def update_if_held(self, **fields: Any) -> bool:
        """Renew the lease and store `fields`. False means that it is lost: drop the work."""
        return bool(self._this_attempt(State.RUNNING).update(beat_at=Now(), **fields))

    @contextmanager
    def heartbeat(self) -> Iterator[None]:
        """Keep renewing the lease while the block runs."""
        ended = threading.Event()

        def beat() -> None:
            while not ended.wait(settings.LEASE.total_seconds() / 4):
                with suppress(Error):  # The database may be back for the next beat.
                    self.update_if_held()
                connection.close()

        threading.Thread(target=beat, daemon=True).start()
        try:
            yield
        finally:
            ended.set()

    def release(self) -> bool:
        """Hand the work back, through no fault of its own."""
        return self.update_if_held(state=State.WAITING)

    def lose(self, crashed: bool) -> None:
        """Count a failed attempt. `crashed`: its process died while the rest of the worker lived."""
        self.failures += 1
        self.crashes += crashed
        with transaction.atomic():
            if self.update_if_held(state=State.WAITING, failures=self.failures, crashes=self.crashes):
                self.after_loss()

    def after_loss(self) -> None:
        if self.crashes >= self.MAX_CRASHES:
            self.give_up("It crashed its worker again and again, which may have too little memory.")
        elif self.failures >= self.MAX_FAILURES:
            self.give_up(f"It was interrupted {self.failures} times. The workers' log may say why.")

    def give_up(self, reason: str) -> None:
        """End the work as failed. The row is waiting, and locked, when this is called."""
        raise NotImplementedError

    def _this_attempt(self, state: State) -> models.QuerySet[Self]:
        return type(self)._default_manager.filter(pk=self.pk, state=state, attempts=self.attempts)
