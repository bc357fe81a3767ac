"""Turning uploads into a queued job: all of them, or nothing."""

import io
import logging
import threading
import time
from collections.abc import Sequence
from dataclasses import asdict
from typing import IO, Any, cast

from django.conf import settings
from django.db import IntegrityError, transaction

from classifier import __version__
from classifier.core.options import DEFAULTS, Options
from classifier.reading import limits, samples
from ratvec_site import storage, turns
from ratvec_site.accounts.callers import Caller, digest
from ratvec_site.catalogue import versions
from ratvec_site.jobs import operations, quotas, reading
from ratvec_site.jobs.models import RECEIVING, Job, Lane, Sample, Status
from ratvec_site.jobs.uploads import Upload, default_name
from ratvec_site.leases import State
from ratvec_site.refusals import KeyReused, TooMany, Unavailable

READING_SECONDS = 10  # That a request may spend on reading small samples.

# Reading takes memory, so few do it at once. Small uploads do not wait for large ones.
_SMALL = 250_000
_small_readers, _large_readers = threading.Semaphore(4), threading.Semaphore(2)

logger = logging.getLogger(__name__)


def submit(
    caller: Caller,
    files: Sequence[IO[bytes]],
    *,
    model: str = "",
    name: str = "",
    idempotency_key: str = "",
    **chosen: Any,
) -> Job:
    """Queue the files as one job. Every refusal is an InputError, and leaves nothing behind.

    `chosen` are the fields of `Options`.
    """
    caller.admit()
    if not files:
        raise samples.none_usable([])
    options, uploads = Options(**chosen), list(map(Upload, files))
    key, fingerprint = None, ""
    if idempotency_key:
        fingerprint = _fingerprint(uploads, model, name, options)
        key = _scoped(idempotency_key, caller, fingerprint)
        if earlier := _earlier(key, fingerprint):
            return earlier

    job = Job(
        status=RECEIVING,
        name=operations.tidy_name(name or default_name(uploads)),
        owner=caller.user,
        visitor="" if caller.user else caller.visitor,
        lane_id=quotas.lane_of(caller),
        options=options,
        program_version=__version__,
        fingerprint=fingerprint,
    )
    try:
        with turns.among(_large_readers if sum(each.size for each in uploads) > _SMALL else _small_readers):
            _begin(job, model)
            steps = _queue(job, _receive(job, uploads), key)
    except Exception as error:
        if job.pk:
            operations.abandon(job)
        if key and isinstance(error, IntegrityError | TooMany) and (earlier := _earlier(key, fingerprint)):
            return earlier  # The same request, sent twice at once.
        if isinstance(error, OSError):
            logger.error("%s could not be stored: %s", job, error)
            raise storage.refusal(error) from error
        raise
    logger.info("%s queued: %d steps, model %s.", job, steps, job.model)
    operations.wake_workers(steps)
    return job


def pasted(text: str) -> IO[bytes]:
    return io.BytesIO(text.encode())


def _begin(job: Job, model: str) -> None:
    """Its row comes before its files, so that the sweep finds them after a crash."""
    quotas.check(job)
    with transaction.atomic():
        job.model = versions.choose(model)
        job.model_key = job.model.key
        Lane.objects.get_or_create(key=job.lane_id)
        job.save()


def _receive(job: Job, uploads: list[Upload]) -> list[Sample]:
    inputs = [(upload.file_name, io.BufferedReader(upload)) for upload in uploads]
    scratch, rows = settings.FILE_UPLOAD_TEMP_DIR, []
    with samples.open_samples(inputs, job.options, scratch=scratch, max_unpacked=limits.MAX_BYTES) as found:
        end = time.monotonic() + READING_SECONDS
        for position, each in enumerate(found):
            rows.append(row := Sample(job=job, position=position, name=each.name, kind=each.kind))
            if position:
                turns.take()
            if each.error:
                vars(row).update(reading.refused(each.error), state=State.DONE)
                continue
            with each.open() as file:
                upload = Upload(file)
                # A lone file is refused at once, and a small one is read sooner than it is made a step.
                now = len(found) == 1 or (upload.size <= _SMALL and time.monotonic() < end)
                (_read if now and each.kind == "proteins" else _leave_to_workers)(row, upload)
    return rows


def _read(row: Sample, upload: Upload) -> None:
    outcome = reading.read(row, io.BufferedReader(upload))
    vars(row).update(outcome.fields, state=State.DONE)
    row.job.bytes += outcome.size


def _leave_to_workers(row: Sample, upload: Upload) -> None:
    row.input_file = storage.files.save(f"{row.job.prefix}/{row.position}.input", cast(IO[bytes], upload))
    row.size = upload.size
    row.job.bytes += row.size


@transaction.atomic
def _queue(job: Job, rows: list[Sample], key: str | None) -> int:
    """Returns how many steps are waiting."""
    quotas.lock(job)
    job.status = Status.QUEUED
    received = Job.with_hidden.filter(pk=job.pk, status=RECEIVING)
    if not received.update(status=job.status, bytes=job.bytes, idempotency_key=key):
        raise Unavailable("The upload was interrupted. Send it again.", retry_after=1)
    Sample.objects.bulk_create(rows)
    steps = sum(row.state == State.WAITING for row in rows) or reading.cut(job)
    quotas.check(job)
    return steps


def _scoped(key: str, caller: Caller, fingerprint: str) -> str:
    """Nobody reaches another's job by guessing a key: a stranger would need the sequences too."""
    if caller.user:
        return digest(key, "user", caller.user.pk)
    return (
        digest(key, "visitor", caller.visitor) if caller.visitor else digest(key, caller.address, fingerprint)
    )


def _earlier(key: str, fingerprint: str) -> Job | None:
    job = Job.objects.filter(idempotency_key=key).first()
    if job and job.fingerprint != fingerprint:
        raise KeyReused("This Idempotency-Key was already used for other sequences or options.")
    return job


def _fingerprint(uploads: list[Upload], model: str, name: str, options: Options) -> str:
    """Options left at their defaults do not count, so a stored key outlasts a release that adds one."""
    always = {"neighbours": options.neighbours, "sensitive": options.sensitive}
    changed = sorted(asdict(options).items() - asdict(DEFAULTS).items() - always.items())
    (checksum, file_name), *others = [(upload.checksum(), upload.file_name) for upload in uploads]
    return digest(checksum, model, name or file_name, *always.values(), *changed, *others)
