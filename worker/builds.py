"""Running a model build under a lease."""

import logging
import time
from contextlib import suppress

from django.db import Error, transaction
from django.utils import timezone

from classifier.core.progress import Progress
from classifier.errors import InputError
from ratvec_site import storage
from ratvec_site.catalogue import builds, versions
from ratvec_site.catalogue.models import Build
from ratvec_site.leases import State

logger = logging.getLogger(__name__)


class LeaseLost(Exception):
    """The build was cancelled, or has gone to another worker."""


def run_next() -> bool:
    """Run the oldest waiting build. False means that there was none."""
    build = next((each for each in Build.objects.filter(state=State.WAITING).reverse() if each.claim()), None)
    if not build:
        return False
    logger.info("%s started.", build)
    with build.heartbeat():
        try:
            _run(build)
        except LeaseLost:
            logger.info("%s was cancelled or taken over.", build)
        except Error:
            raise  # The database is away. The sweep will queue the build again.
        except Exception as error:
            logger.error("%s failed.", build, exc_info=not isinstance(error, InputError))
            ended = timezone.now()
            build.update_if_held(
                state=State.FAILED, error=_explain(error), report=build.report, ended_at=ended
            )
    return True


def _run(build: Build) -> None:
    with builds.built(build, _reporter(build)) as model, transaction.atomic():
        versions.add(model, build.make_default)
        done = {"model": model, "share": 1, "step": "", "report": build.report, "ended_at": timezone.now()}
        if not build.update_if_held(state=State.DONE, **done):
            raise LeaseLost
    logger.info("%s made model %s.", build, model)
    with suppress(OSError):  # Deleting the build tries again.
        storage.files.delete_folder(build.prefix)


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
