"""The workers' side of a job: taking the next step fairly, and storing what it gave."""

import logging
from collections import Counter
from collections.abc import Callable, Sequence
from functools import reduce
from operator import or_
from typing import Any

from django.db import transaction
from django.db.models import Exists, F, OuterRef, QuerySet
from django.db.models.functions import Coalesce, Now

from classifier import __version__
from classifier.errors import InputError
from classifier.output.results import Results
from ratvec_site import storage
from ratvec_site.catalogue import upkeep
from ratvec_site.jobs import operations, quotas, reading
from ratvec_site.jobs.models import ACTIVE, STEPS, Chunk, Job, JobStep, Lane, Merge, Sample, Status
from ratvec_site.jobs.results import chunk_table, join_tables
from ratvec_site.jobs.table import STATUSES
from ratvec_site.leases import State

logger = logging.getLogger(__name__)

Kinds = Sequence[type[JobStep]]


def jobs_with_waiting_steps(kinds: Kinds = STEPS, **conditions: Any) -> QuerySet[Job]:
    """In turn: the lane served longest ago, then its job served longest ago. A new one goes first."""
    waiting = (
        Exists(kind.objects.filter(job=OuterRef("pk"), state=State.WAITING, **conditions)) for kind in kinds
    )
    return (
        Job.objects.filter(reduce(or_, waiting), status__in=ACTIVE)
        .exclude(model__in=upkeep.awaited())
        .order_by(F("lane__served_at").asc(nulls_first=True), F("served_at").asc(nulls_first=True), "number")
    )


def claim(kinds: Kinds = STEPS, **conditions: Any) -> JobStep | None:
    """The waiting step whose turn it is, among those of these kinds that meet the conditions."""
    while job := jobs_with_waiting_steps(kinds, **conditions).select_related("model").first():
        if job.model_key != job.model.key:
            _start_over(job)
            continue
        with transaction.atomic():
            steps = (
                kind.objects.filter(job=job, state=State.WAITING, **conditions).first() for kind in kinds
            )
            if (step := next(filter(None, steps), None)) and step.claim():
                if _take_turn(job):
                    step.job = job
                    return step
                transaction.set_rollback(True)
    return None


@transaction.atomic
def _start_over(job: Job) -> None:
    """Its model has been rebuilt, and results of the two cannot be mixed. Running steps lose their leases."""
    counts = dict.fromkeys((*STATUSES, "done_at_start"), 0)
    if _while_active(job).filter(model_key=job.model_key).update(model_key=job.model.key, **counts):
        job.chunks.update(state=State.WAITING, failures=0, crashes=0, results_file="", table_file="")
        Merge.objects.filter(job=job).delete()
        logger.info("%s starts over, as its model has been rebuilt.", job)


def _take_turn(job: Job) -> bool:
    """False if the job has ended since it was chosen."""
    # The lane is locked before the job, as a submission locks them: the other order can deadlock.
    Lane.objects.filter(pk=job.lane_id).update(served_at=Now())
    return bool(
        _while_active(job).update(
            status=Status.RUNNING,
            started_at=Coalesce("started_at", Now()),
            served_at=Now(),
            program_version=__version__,
        )
    )


def store_sample(sample: Sample, outcome: reading.Outcome) -> None:
    """The last one makes the chunks. The job fails if none was usable, or if it has outgrown its quota."""
    job, chunks = sample.job, 0

    def count() -> bool:
        nonlocal chunks
        quotas.lock(job)
        if not _while_active(job).update(bytes=F("bytes") + outcome.size):
            return False
        job.refresh_from_db(fields=["bytes"])
        # The update locked the job, so exactly one sample finds itself the last.
        if not job.samples.filter(state__in=(State.WAITING, State.RUNNING)).exists():
            chunks = reading.cut(job)
        quotas.check_room(job)
        return True

    try:
        _commit(sample, count, outcome.files, step="", **outcome.fields)
    except InputError as refusal:
        _discard(outcome.files)
        fail(sample, str(refusal))
    else:
        if chunks > 1:
            operations.wake_workers(chunks - 1)


def store(chunk: Chunk, results: Results) -> None:
    """The files are named for this attempt, and count only if its lease is still held."""
    job, statuses = chunk.job, Counter(results.table()["status"])
    packed, table = results.to_bytes(), chunk_table(chunk, results)
    stem = f"{job.prefix}/{chunk.first}-{chunk.pk}-{chunk.attempts}"
    files = {
        "results_file": storage.write(f"{stem}.results", packed),
        "table_file": storage.write(f"{stem}.table", table),
    }
    counts = {status: F(status) + count for status, count in statuses.items()}

    def count() -> bool:
        if not _while_active(job).update(bytes=F("bytes") + len(packed) + len(table), **counts):
            return False
        if chunk.is_only:
            return job.end(Status.FINISHED, table_file=files["table_file"])
        # It may have been chosen before its last sample was read, and so with no total.
        job.refresh_from_db(fields=["total", *STATUSES])
        # The update locked the job, so exactly one chunk finds itself the last.
        if job.done == job.total:
            Merge.objects.create(job=job)
        return True

    _commit(chunk, count, list(files.values()), **files)


def merge(step: Merge) -> None:
    job = step.job
    name = join_tables(job, f"{job.prefix}/all-{step.pk}-{step.attempts}.table")
    size = F("bytes") + storage.files.size(name)
    _commit(step, lambda: job.end(Status.FINISHED, table_file=name, bytes=size), [name])


def fail(step: JobStep, reason: str) -> None:
    """End the step's job, and leave the step ready for a retry."""
    with transaction.atomic():
        if step.release():
            step.job.end(Status.FAILED, error=reason)


def _commit(step: JobStep, update_job: Callable[[], bool], files: list[str], /, **fields: Any) -> None:
    with transaction.atomic():
        if step.update_if_held(state=State.DONE, **fields) and update_job():
            return
        transaction.set_rollback(True)
    _discard(files)
    step.release()
    logger.info("%s: result dropped, as the job has ended or the lease was lost.", step)


def _discard(files: list[str]) -> None:
    for name in files:
        storage.files.delete(name)


def _while_active(job: Job) -> QuerySet[Job]:
    return Job.objects.filter(pk=job.pk, status__in=ACTIVE)
