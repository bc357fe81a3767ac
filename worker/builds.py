"""Running a model build under a lease."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from django.db import Error, connection, transaction
from django.db.models import Q
from django.utils import timezone

from classifier.core.progress import Progress
from classifier.errors import InputError
from classifier.reading.choices import UnclearError
from ratvec_site import storage
from ratvec_site.catalogue import builds, making, previews
from ratvec_site.catalogue.models import Build, Kind
from ratvec_site.leases import LeaseLost, State

_WATCH_SECONDS = 0.5

logger = logging.getLogger(__name__)


def run_next(line: str = "", abort: Callable[[], None] = lambda: None) -> bool:
    """Run the oldest waiting build of a line, or of any. False means that there was none.

    `abort` is called from another thread if the lease is lost while the build reports nothing.
    """
    waiting = Build.objects.filter(builds.LINES.get(line, Q()), state=State.WAITING)
    if not (build := next((each for each in waiting.reverse() if each.claim()), None)):
        return False
    logger.info("%s started.", build)
    with build.heartbeat(), _watching(build, abort):
        try:
            _run(build) if build.confirmed else _preview(build)
        except LeaseLost:
            logger.info("%s was cancelled or taken over.", build)
        except Error:
            raise  # The database is away. The sweep will queue the build again.
        except Exception as error:
            _stop(build, error)
    return True


@contextmanager
def _watching(build: Build, abort: Callable[[], None]) -> Iterator[None]:
    ended = threading.Event()
    its_own = Build.objects.filter(pk=build.pk, attempts=build.attempts)

    def watch() -> None:
        while not ended.wait(_WATCH_SECONDS):
            try:
                if not its_own.exclude(state__in=(State.WAITING, State.CANCELLED)).exists():
                    abort()
                    break
            except Error:  # The database may be back for the next look.
                connection.close()
        connection.close()

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        ended.set()


def _preview(build: Build) -> None:
    _reporter(build)("Reading the files", 0)
    reference = making.read_uploads(build)
    build.update_if_held(state=State.DONE, preview=previews.describe(reference), report=reference.report)


def _run(build: Build) -> None:
    with making.built(build, _reporter(build)) as made, transaction.atomic():
        model = making.enter(build, made)
        done = {"model": model, "base": None, "share": 1, "step": "", "report": build.report}
        if not build.update_if_held(state=State.DONE, ended_at=timezone.now(), **done):
            raise LeaseLost
    logger.info("%s made model %s.", build, model)
    with suppress(OSError):  # Deleting the build tries again.
        storage.files.delete_folder(build.prefix)


def _stop(build: Build, error: Exception) -> None:
    if isinstance(error, UnclearError) and build.kind == Kind.FILES:  # The administrator can settle it.
        build.update_if_held(state=State.DONE, confirmed=False, preview=previews.ask(error), report=[])
        return
    logger.error("%s failed.", build, exc_info=not isinstance(error, InputError))
    so_far = {"step": build.step, "report": build.report}
    build.update_if_held(state=State.FAILED, error=_explain(error), ended_at=timezone.now(), **so_far)


def _reporter(build: Build) -> Progress:
    reported_at = 0.0

    def report(step: str, share: float) -> None:
        nonlocal reported_at
        if step != build.step or time.monotonic() - reported_at > 1:
            build.step, reported_at = step, time.monotonic()
            with suppress(Error):  # Minutes of work should outlast a restart of the database.
                if not build.update_if_held(step=step, share=share, report=build.report):
                    raise LeaseLost

    return report


def _explain(error: Exception) -> str:
    match error:
        case InputError():
            return str(error)
        case MemoryError():
            return "The worker ran out of memory. Give it more, or keep fewer members of each family."
        case OSError():
            return f"{storage.refusal(error)} ({error.strerror or error})"
    return f"The build failed unexpectedly ({type(error).__name__}). The worker's log has the details."
