"""The workers' side of a job: taking the next step fairly, and storing what it gave."""

import logging
from collections import Counter
from collections.abc import Callable
from typing import Any

from django.db import transaction
from django.db.models import Exists, F, OuterRef, QuerySet
from django.db.models.functions import Coalesce, Now

from classifier import __version__
from classifier.output.results import Results
from ratvec_site import storage
from ratvec_site.jobs.models import ACTIVE, Chunk, Job, Lane, Merge, Status
from ratvec_site.jobs.results import chunk_table, join_tables
from ratvec_site.leases import State

logger = logging.getLogger(__name__)


def jobs_with_waiting_steps() -> QuerySet[Job]:
    """In turn: the lane served longest ago, then its job served longest ago. A new one goes first."""
    waiting = {"job": OuterRef("pk"), "state": State.WAITING}
    return Job.objects.filter(
        Exists(Chunk.objects.filter(**waiting)) | Exists(Merge.objects.filter(**waiting)), status__in=ACTIVE
    ).order_by(F("lane__served_at").asc(nulls_first=True), F("served_at").asc(nulls_first=True), "number")


def claim() -> Chunk | Merge | None:
    while job := jobs_with_waiting_steps().select_related("model").first():
        if job.model_key != job.model.key:
            _start_over(job)
            continue
        with transaction.atomic():
            if (step := _next_step(job)) and step.claim():
                if _take_turn(job):
                    step.job = job
                    return step
                transaction.set_rollback(True)
    return None


@transaction.atomic
def _start_over(job: Job) -> None:
    """Its model has been rebuilt, and results of the two cannot be mixed. Running steps lose their leases."""
    counts = dict.fromkeys(("assigned", "unassigned", "skipped", "done_at_start"), 0)
    if _while_active(job).filter(model_key=job.model_key).update(model_key=job.model.key, **counts):
        job.chunks.update(state=State.WAITING, failures=0, crashes=0, results_file="", table_file="")
        Merge.objects.filter(job=job).delete()
        logger.info("%s starts over, as its model has been rebuilt.", job)


def _next_step(job: Job) -> Chunk | Merge | None:
    waiting = {"job": job, "state": State.WAITING}
    return Chunk.objects.filter(**waiting).first() or Merge.objects.filter(**waiting).first()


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


def store(chunk: Chunk, results: Results) -> None:
    """The files are named for this attempt, and count only if its lease is still held."""
    job, rows = chunk.job, results.rows()
    packed, table = results.to_bytes(), chunk_table(results)
    stem = f"{job.prefix}/{chunk.first}-{chunk.pk}-{chunk.attempts}"
    files = {
        "results_file": storage.write(f"{stem}.results", packed),
        "table_file": storage.write(f"{stem}.table", table),
    }
    counts = {status: F(status) + count for status, count in Counter(row.status for row in rows).items()}

    def count() -> bool:
        if not _while_active(job).update(bytes=F("bytes") + len(packed) + len(table), **counts):
            return False
        if len(rows) == job.total:
            return job.end(Status.FINISHED, table_file=files["table_file"])
        # The update locked the job, so exactly one chunk finds itself the last.
        if Job.objects.get(pk=job.pk).done == job.total:
            Merge.objects.create(job=job)
        return True

    _commit(chunk, count, list(files.values()), **files)


def merge(step: Merge) -> None:
    job = step.job
    name = join_tables(job, f"{job.prefix}/all-{step.attempts}.table")
    size = F("bytes") + storage.files.size(name)
    _commit(step, lambda: job.end(Status.FINISHED, table_file=name, bytes=size), [name])


def fail(step: Chunk | Merge, reason: str) -> None:
    """End the step's job, and leave the step ready for a retry."""
    with transaction.atomic():
        if step.release():
            step.give_up(reason)


def _commit(step: Chunk | Merge, update_job: Callable[[], bool], files: list[str], **fields: Any) -> None:
    with transaction.atomic():
        if step.update_if_held(state=State.DONE, **fields) and update_job():
            return
        transaction.set_rollback(True)
    for name in files:
        storage.files.delete(name)
    step.release()
    logger.info("%s: result dropped, as the job has ended or the lease was lost.", step)


def _while_active(job: Job) -> QuerySet[Job]:
    return Job.objects.filter(pk=job.pk, status__in=ACTIVE)
