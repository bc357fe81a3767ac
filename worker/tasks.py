"""The Celery task: claim work, call the classifier, store the result."""

import logging
import time

from django.db import InterfaceError, OperationalError, connection

from classifier.errors import ModelError
from classifier.methods.classifying import classify_batch
from ratvec_site import celery, storage
from ratvec_site.jobs import queue
from ratvec_site.jobs.models import Chunk, Merge
from ratvec_site.jobs.submission import read_chunk
from worker import watchdog

SHIFT = 2  # Seconds after which a task passes its work on, so that a worker can stop between tasks.
STORAGE_PAUSE = 3  # Seconds for unreachable storage to come back, before the attempt counts as lost.
CRASH_NOTE = "Skipped because it crashed a worker several times, also when classified on its own."

logger = logging.getLogger(__name__)


@celery.app.task(name=celery.CLASSIFY)
def classify() -> None:
    """A message names no job, so losing or repeating one changes no result."""
    end = time.monotonic() + SHIFT
    try:
        while run_next():
            if time.monotonic() > end:
                celery.wake()
                return
    except (OperationalError, InterfaceError) as error:
        logger.warning("The database failed, so the sweep will take this work up again: %s", error)
        connection.close()


def run_next() -> bool:
    """Do the step whose turn it is, if there is one."""
    if not (step := queue.claim()):
        return False
    with step.heartbeat(), watchdog.watching():
        try:
            queue.merge(step) if isinstance(step, Merge) else _classify(step)
        except (OperationalError, InterfaceError):
            raise
        except ModelError as error:
            queue.fail(step, f"Model {step.job.model} cannot be used. {error}")
        except OSError as error:
            logger.error("%s: storage failed: %s", step, error)
            _after_storage_failure(step, error)
        except Exception:
            logger.exception("%s crashed.", step)
            step.lose(crashed=True)
    return True


def _classify(chunk: Chunk) -> None:
    job, records = chunk.job, read_chunk(chunk)
    if chunk.convicted:
        logger.warning("%s: skipped, as it crashes workers.", chunk)
        records = [record._replace(sequence="", note=CRASH_NOTE) for record in records]
    model = job.open_model()
    with chunk.classifying():
        results = classify_batch(model, records, job.options)
    queue.store(chunk, results)


def _after_storage_failure(step: Chunk | Merge, error: OSError) -> None:
    if storage.is_disk_full(error):
        queue.fail(step, str(storage.refusal(error)))
    elif isinstance(error, FileNotFoundError):
        queue.fail(
            step, "A worker cannot find the job's files. All workers must share the service's storage."
        )
    else:
        time.sleep(STORAGE_PAUSE)
        step.lose(crashed=False)
