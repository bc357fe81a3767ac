"""From a job's samples to its chunks. Samples are read in any order, and numbered once all are."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO, Any, NamedTuple

from django.conf import settings
from django.db.models import F

from classifier.core.progress import Progress, silent
from classifier.core.records import Record, batches, pack_records, renumbered, unpack_records
from classifier.errors import InputError
from classifier.reading.samples import read_sample, refuse_unless_allowed
from classifier.reading.wrong_formats import EmptyInput
from ratvec_site import storage, turns
from ratvec_site.jobs.models import Chunk, Job, Sample

CHUNK_RESIDUES = 500_000
SENSITIVE_CHUNK_RESIDUES = 50_000


class Part(NamedTuple):
    """A stored file of a sample's records."""

    file: str
    records: int
    size: int


@dataclass
class Outcome:
    """What reading a sample gave."""

    fields: dict[str, Any]  # Of the sample.
    files: list[str] = field(default_factory=list)
    size: int = 0


def refused(error: InputError) -> dict[str, Any]:
    return {"refusal": str(error), "empty": isinstance(error, EmptyInput), "share": 1}


def read(sample: Sample, file: IO[bytes], progress: Progress = silent, threads: int = 1) -> Outcome:
    """Store its records, numbered from 1, in files of a chunk's size that are named for this attempt."""
    job, scratch = sample.job, settings.FILE_UPLOAD_TEMP_DIR
    try:
        reading = read_sample(file, sample.name, job.options, progress, threads, scratch)
    except InputError as error:
        return Outcome(refused(error))
    parts: list[Part] = []
    outcome = Outcome({"taken": reading.taken, "total": reading.count, "parts": parts, "share": 1})
    with reading:
        for records in batches(reading.records(), _chunk_residues(job)):
            if parts:
                turns.take()
            name = f"{job.prefix}/{sample.position}-{sample.attempts}-{records[0].number}.json"
            outcome.files.append(storage.write(name, packed := pack_records(records)))
            outcome.size += len(packed)
            parts.append(Part(outcome.files[-1], len(records), len(packed)))
    return outcome


def cut(job: Job) -> int:
    """Number the records of all samples, and make the chunks. Returns how many. Needs a transaction."""
    samples, job.total, room = list(job.samples.all()), 0, 0
    chunks: list[Chunk] = []
    for sample in samples:
        sample.first = job.total + 1
        for part in map(Part._make, sample.parts):
            if part.size > room:  # Small samples share a chunk. A residue takes about a byte.
                chunks.append(Chunk(job=job, first=job.total + 1))
                room = _chunk_residues(job)
            chunks[-1].last = job.total = job.total + part.records
            room -= part.size
    if not chunks:
        errors = [(each.name, (EmptyInput if each.empty else InputError)(each.refusal)) for each in samples]
        refuse_unless_allowed(errors, job.options)
        chunks.append(Chunk(job=job, first=1, last=0))  # Its results are a table with no rows.
    Sample.objects.bulk_update(samples, ["first"], batch_size=200)
    Chunk.objects.bulk_create(chunks)
    Job.with_hidden.filter(pk=job.pk).update(total=job.total)
    return len(chunks)


def read_chunk(chunk: Chunk) -> list[Record]:
    records = unpack_records(storage.read(chunk.input_file)) if chunk.input_file else _records_around(chunk)
    return [record for record in records if chunk.first <= record.number <= chunk.last]


def _records_around(chunk: Chunk) -> Iterator[Record]:
    """Those of every part that it overlaps, numbered through the job."""
    samples = Sample.objects.filter(
        job=chunk.job_id, first__lte=chunk.last, first__gt=chunk.first - F("total")
    )
    for first, parts in samples.values_list("first", "parts"):
        for part in map(Part._make, parts):
            if chunk.first - part.records < first <= chunk.last:
                yield from renumbered(unpack_records(storage.read(part.file)), first)
            first += part.records


def _chunk_residues(job: Job) -> int:
    return SENSITIVE_CHUNK_RESIDUES if job.options.sensitive else CHUNK_RESIDUES
