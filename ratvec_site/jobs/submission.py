"""Turning an upload into a queued job: all of it, or nothing."""

import hashlib
import io
import logging
from collections.abc import Sequence
from dataclasses import asdict
from typing import IO, Any

from django.db import IntegrityError, transaction

from classifier import __version__
from classifier.core.options import DEFAULTS, Options
from classifier.core.records import Record, batches, pack_records, unpack_records
from classifier.reading.fasta import read_fasta
from ratvec_site import storage
from ratvec_site.accounts.callers import Caller, digest
from ratvec_site.catalogue import versions
from ratvec_site.database import hang_up
from ratvec_site.jobs import operations, quotas
from ratvec_site.jobs.models import RECEIVING, Chunk, Job, Lane, Status
from ratvec_site.refusals import KeyReused, TooMany, Unavailable

CHUNK_RESIDUES = 500_000
SENSITIVE_CHUNK_RESIDUES = 50_000

logger = logging.getLogger(__name__)


def submit(
    caller: Caller,
    uploads: Sequence[IO[bytes]] | IO[bytes],
    *,
    model: str = "",
    name: str = "",
    idempotency_key: str = "",
    **chosen: Any,
) -> Job:
    """Read the whole file and queue it. Every refusal is an InputError, and leaves nothing behind.

    `chosen` are the fields of `Options`.
    """
    caller.admit()
    options = Options(**chosen)
    [file] = uploads if isinstance(uploads, Sequence) else [uploads]
    key, fingerprint = None, ""
    if idempotency_key:
        fingerprint = digest(_checksum(file), model, name, *_identity(options))
        key = _scoped(idempotency_key, caller, fingerprint)
        if earlier := _earlier(key, fingerprint):
            return earlier

    lane = quotas.lane_of(caller)
    quotas.check(Job(lane_id=lane, owner=caller.user))
    with transaction.atomic():
        version = versions.choose(model)
        job = Job.with_hidden.create(
            status=RECEIVING,
            name=operations.tidy_name(name),
            owner=caller.user,
            visitor="" if caller.user else caller.visitor,
            lane=Lane.objects.get_or_create(key=lane)[0],
            model=version,
            model_key=version.key,
            options=options,
            program_version=__version__,
            fingerprint=fingerprint,
        )
    try:
        chunks = _cut(job, file)
        _queue(job, chunks, caller, key)
    except Exception as error:
        operations.abandon(job)
        if key and isinstance(error, IntegrityError | TooMany) and (earlier := _earlier(key, fingerprint)):
            return earlier  # The same request, sent twice at once.
        if isinstance(error, OSError):
            logger.error("%s could not be stored: %s", job, error)
            raise storage.refusal(error) from error
        raise
    logger.info("%s queued: %d records, model %s.", job, job.total, job.model)
    operations.wake_workers(len(chunks))
    return job


def pasted(text: str) -> IO[bytes]:
    return io.BytesIO(text.encode())


def read_chunk(chunk: Chunk) -> list[Record]:
    stored = unpack_records(storage.read(chunk.input_file))
    return [record for record in stored if chunk.first <= record.number <= chunk.last]


def _cut(job: Job, file: IO[bytes]) -> list[Chunk]:
    chunks = []
    for records in batches(
        read_fasta(file), SENSITIVE_CHUNK_RESIDUES if job.options.sensitive else CHUNK_RESIDUES
    ):
        first, last = records[0].number, records[-1].number
        if first > 1:  # A large file takes a while.
            hang_up()
        name = storage.write(f"{job.prefix}/{first}.json", packed := pack_records(records))
        job.bytes += len(packed)
        chunks.append(Chunk(job=job, first=first, last=last, input_file=name))
    return chunks


@transaction.atomic
def _queue(job: Job, chunks: list[Chunk], caller: Caller, key: str | None) -> None:
    job.status, job.total = Status.QUEUED, chunks[-1].last
    quotas.lock(job)
    quotas.check(job)
    received = Job.with_hidden.filter(pk=job.pk, status=RECEIVING)
    if not received.update(status=job.status, total=job.total, bytes=job.bytes, idempotency_key=key):
        raise Unavailable("The upload was interrupted. Send it again.", retry_after=1)
    Chunk.objects.bulk_create(chunks)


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


def _identity(options: Options) -> list[object]:
    """Options left at their defaults do not count, so a stored key outlasts a release that adds one."""
    first = {"neighbours": options.neighbours, "sensitive": options.sensitive}
    changed = asdict(options).items() - asdict(DEFAULTS).items() - first.items()
    return [*first.values(), *sorted(changed)]


def _checksum(file: IO[bytes]) -> str:
    checksum = hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]
    file.seek(0)
    return checksum
