"""The Celery task: claim work, call the classifier, store the result."""

import io
import logging
import time

from django.db import InterfaceError, OperationalError, connection

from classifier.core.progress import Progress
from classifier.errors import ModelError
from classifier.methods.classifying import classify_batch
from ratvec_site import celery, storage
from ratvec_site.jobs import queue, reading
from ratvec_site.jobs.models import ACTIVE, Chunk, Job, JobStep, Merge, Sample
from ratvec_site.jobs.uploads import Upload
from ratvec_site.leases import LeaseLost, State
from worker import watchdog

SHIFT = 2  # Seconds after which a task passes its work on, so that a worker can stop between tasks.
STORAGE_PAUSE = 3  # Seconds for unreachable storage to come back, before the attempt counts as lost.
REPORT_PAUSE = 0.5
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
    return _run(queue.claim())


def _run(step: JobStep | None) -> bool:
    if not step:
        return False
    with step.heartbeat(), watchdog.watching():
        try:
            match step:
                case Sample():
                    _read(step)
                case Chunk():
                    _classify(step)
                case Merge():
                    queue.merge(step)
        except LeaseLost:
            step.release()
            logger.info("%s: dropped, as the job has ended or the lease was lost.", step)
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


def _read(sample: Sample) -> None:
    # Samples are read side by side. Where there are fewer than processes, each takes several cores.
    unread = sample.job.samples.filter(state__in=(State.WAITING, State.RUNNING)).count()
    threads = max((celery.app.conf.worker_concurrency or 1) // max(unread, 1), 1)
    with storage.files.open(sample.input_file) as file:
        outcome = reading.read(sample, io.BufferedReader(Upload(file)), _reporter(sample), threads)
    queue.store_sample(sample, outcome)


def _reporter(sample: Sample) -> Progress:
    reported_at = 0.0

    def report(step: str, share: float) -> None:
        nonlocal reported_at
        if step == sample.step and time.monotonic() - reported_at < REPORT_PAUSE:
            return
        sample.step, sample.share = step, max(share, sample.share)
        active = Job.objects.filter(pk=sample.job_id, status__in=ACTIVE).exists()
        if not (active and sample.update_if_held(step=step, share=sample.share)):
            raise LeaseLost
        # Calling genes can take every process for many minutes, which small jobs must not wait for.
        _run(queue.claim([Chunk, Merge], failures=0))
        watchdog.reset()
        reported_at = time.monotonic()

    return report


def _classify(chunk: Chunk) -> None:
    job, records = chunk.job, reading.read_chunk(chunk)
    if chunk.convicted:
        logger.warning("%s: skipped, as it crashes workers.", chunk)
        records = [record._replace(sequence="", note=CRASH_NOTE) for record in records]
    model = job.open_model()
    with chunk.classifying():
        results = classify_batch(model, records, job.options)
    queue.store(chunk, results)


def _after_storage_failure(step: JobStep, error: OSError) -> None:
    if storage.is_disk_full(error):
        queue.fail(step, str(storage.refusal(error)))
    elif isinstance(error, FileNotFoundError):
        queue.fail(
            step, "A worker cannot find the job's files. All workers must share the service's storage."
        )
    else:
        time.sleep(STORAGE_PAUSE)
        step.lose(crashed=False)
