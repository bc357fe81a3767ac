"""From a job's samples to its chunks. Samples are read in any order, and numbered once all are."""

from dataclasses import dataclass, field
from typing import IO, Any

from django.conf import settings

from classifier.core.progress import Progress, silent
from classifier.core.records import Record, batches, pack_records, renumbered, unpack_records
from classifier.errors import InputError
from classifier.reading.samples import read_sample, refuse_unless_allowed
from classifier.reading.wrong_formats import EmptyInput
from ratvec_site import storage, turns
from ratvec_site.jobs.models import Chunk, Job, Sample

CHUNK_RESIDUES = 500_000
SENSITIVE_CHUNK_RESIDUES = 50_000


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
    parts: list[tuple[str, int]] = []
    outcome = Outcome({"taken": reading.taken, "total": reading.count, "parts": parts, "share": 1})
    residues = SENSITIVE_CHUNK_RESIDUES if job.options.sensitive else CHUNK_RESIDUES
    with reading:
        for records in batches(reading.records(), residues):
            if parts:
                turns.take()
            name = f"{job.prefix}/{sample.position}-{sample.attempts}-{records[0].number}.json"
            outcome.files.append(storage.write(name, packed := pack_records(records)))
            outcome.size += len(packed)
            parts.append((outcome.files[-1], len(records)))
    return outcome


def cut(job: Job) -> int:
    """Number the records of all samples, and make the chunks. Returns how many. Needs a transaction."""
    samples, chunks, job.total = list(job.samples.all()), [], 0
    for sample in samples:
        offset, sample.first = job.total, job.total + 1
        for name, count in sample.parts:
            chunks.append(
                Chunk(job=job, first=job.total + 1, last=job.total + count, input_file=name, offset=offset)
            )
            job.total += count
    if not chunks:
        errors = [(each.name, (EmptyInput if each.empty else InputError)(each.refusal)) for each in samples]
        refuse_unless_allowed(errors, job.options)
        chunks.append(Chunk(job=job, first=1, last=0))  # Its results are a table with no rows.
    Sample.objects.bulk_update(samples, ["first"], batch_size=200)
    Chunk.objects.bulk_create(chunks)
    Job.with_hidden.filter(pk=job.pk).update(total=job.total)
    return len(chunks)


def read_chunk(chunk: Chunk) -> list[Record]:
    stored = unpack_records(storage.read(chunk.input_file)) if chunk.input_file else []
    own = [record for record in stored if chunk.first <= record.number + chunk.offset <= chunk.last]
    return list(renumbered(own, chunk.first)) if chunk.offset else own
