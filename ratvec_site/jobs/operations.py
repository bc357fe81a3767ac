"""What users and administrators do to a job. `access` says who may."""

import logging
import uuid

from django.db import Error, transaction
from django.db.models import F

from ratvec_site import celery, storage
from ratvec_site.jobs import quotas
from ratvec_site.jobs.models import (
    DELETED,
    NAME_LENGTH,
    RECEIVING,
    STEPS,
    Job,
    Merge,
    Status,
    Worker,
    mark_deleted,
)
from ratvec_site.leases import State
from ratvec_site.refusals import WrongState

logger = logging.getLogger(__name__)


def cancel(job: Job) -> None:
    """Cancelling twice is fine. Workers drop what they are doing when they come to store it."""
    job.end(Status.CANCELLED)
    _reload(job)
    if job.status != Status.CANCELLED:
        raise WrongState(f"The job has already {job.status}, so it cannot be cancelled.")


def retry(job: Job, within_quota: bool = True) -> None:
    """Queue a failed or cancelled job again. It keeps what it had done."""
    with transaction.atomic():
        quotas.lock(job)
        # Before any step is touched: a worker that claims one waits for the lane, and would deadlock.
        stopped = Job.objects.filter(pk=job.pk, status__in=(Status.FAILED, Status.CANCELLED))
        if not stopped.select_for_update():
            raise WrongState("Only a failed or cancelled job can be retried.")
        pardoned = 0
        if not Merge.objects.filter(job=job).exists():  # The crashes may have been the workers' own fault.
            pardoned = job.convictions().filter(state=State.DONE).update(state=State.WAITING)
        waiting = sum(
            step.objects.filter(job=job, state=State.WAITING).update(failures=0, crashes=0) for step in STEPS
        )
        stopped.update(
            status=Status.QUEUED,
            error="",
            started_at=None,
            ended_at=None,
            expires_at=None,
            skipped=F("skipped") - pardoned,
            done_at_start=F("assigned") + F("unassigned") + F("skipped") - pardoned,
        )
        if within_quota:
            quotas.check(job)
    _reload(job)
    logger.info("%s queued again.", job)
    wake_workers(waiting)


def share(job: Job, shared: bool) -> None:
    if job.owner_id is None:
        raise WrongState("This job has no owner, so anyone with its link can already see it.")
    new_link = {} if shared else {"share_id": uuid.uuid4()}  # Sharing again must not revive the old one.
    Job.objects.filter(pk=job.pk, shared=not shared).update(shared=shared, **new_link)
    _reload(job)


def rename(job: Job, name: str) -> None:
    job.name = tidy_name(name)
    Job.objects.filter(pk=job.pk).update(name=job.name)


def tidy_name(name: str) -> str:
    return "".join(filter(str.isprintable, " ".join(name.split())))[:NAME_LENGTH]


def delete(job: Job) -> None:
    mark_deleted(pk=job.pk)
    logger.info("%s deleted.", job)
    purge(job)


def abandon(job: Job) -> None:
    """Clear away an upload that never became a job."""
    if mark_deleted(pk=job.pk, status__in=(RECEIVING, DELETED)):
        purge(job)


def purge(job: Job) -> None:
    """Remove a deleted job's files, then its rows. The sweep tries again until it is gone."""
    if any(step.objects.filter(job=job, state=State.RUNNING).exists() for step in STEPS):
        return  # A worker may yet write a file.
    try:
        storage.files.delete_folder(job.prefix)
        Job.with_hidden.filter(pk=job.pk).delete()
    except (OSError, Error) as error:
        logger.warning("%s is not cleared away yet: %s", job, error)


def wake_workers(steps: int) -> None:
    if not celery.wake(min(steps, Worker.objects.processes()) if steps > 1 else 1):
        logger.warning("The broker is unreachable. The job will start when it is back.")


def _reload(job: Job) -> None:
    try:
        job.refresh_from_db(from_queryset=Job.objects.all())
    except Job.DoesNotExist:
        raise WrongState("The job has been deleted.") from None
