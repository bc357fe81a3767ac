"""A job's stored results: its table, one record's, or a whole download."""

import io
import secrets
import tempfile
import threading
from collections.abc import Iterator
from itertools import chain
from typing import IO, TypeVar

from django.conf import settings
from django.http import Http404, StreamingHttpResponse
from django.http.response import HttpResponseBase
from django.utils.http import content_disposition_header
from django.utils.text import slugify

from classifier.errors import ModelError
from classifier.model import Model
from classifier.output.formats import FORMATS
from classifier.output.results import Results
from classifier.output.writers import Run
from ratvec_site import storage, turns
from ratvec_site.jobs.models import Chunk, Job, Status
from ratvec_site.jobs.table import Table, build, layout, merge
from ratvec_site.refusals import Unavailable, WrongState

Response = TypeVar("Response", bound=HttpResponseBase)

_rebuilding = threading.Semaphore()


def table(job: Job) -> Table:
    _require_finished(job)
    if layout.is_outdated(data := storage.files.map(job.table_file)):
        _rebuild_table(job)
        data = storage.files.map(job.table_file)
    return Table(data)


def chunk_table(chunk: Chunk, results: Results) -> bytes:
    """Its part of the job's table. A job's only chunk gives the whole, which spares the job a step."""
    part = _part(chunk.job, results)
    if not chunk.is_only:
        return part
    merge([Table(part)], whole := io.BytesIO(), _scratch)
    return whole.getvalue()


def join_tables(job: Job, name: str) -> str:
    """Store the table of the whole job under about this name, and return the name."""
    with _scratch() as file:
        merge(_chunk_tables(job), file, _scratch)
        file.seek(0)
        return storage.files.save(name, file)


def of_record(job: Job, record: int) -> Results:
    """Records are numbered from 1 to `job.total`."""
    _require_finished(job)
    if not 1 <= record <= job.total:
        raise Http404(f"The job's records are numbered from 1 to {job.total}.")
    chunk = job.chunks.filter(first__lte=record).latest("first")
    return Results.from_bytes(storage.read(chunk.results_file), _model(job)).only(record - chunk.first)


def download(job: Job, format: str) -> StreamingHttpResponse:
    """The same bytes as `ratvec classify --format`, made one chunk at a time."""
    if format not in FORMATS:
        raise Http404(f"There is no such format. Choose one of: {', '.join(FORMATS)}.")
    _require_finished(job)
    writer = FORMATS[format]
    pieces = _stored_tsv(job) if format == "tsv" else None
    pieces = pieces or writer.write(_batches(job), Run(job.program_version, job.created_at.date()))
    response = StreamingHttpResponse(pieces, content_type=writer.media_type)
    return as_attachment(response, job, writer.extension)


def as_attachment(response: Response, job: Job, extension: str) -> Response:
    stem = slugify(job.name.replace(".", "-"))[:80] or "results"
    response["Content-Disposition"] = str(content_disposition_header(True, f"{stem}.{extension}"))
    return response


def _stored_tsv(job: Job) -> Iterator[bytes] | None:
    """The table holds it ready. Rebuilding an outdated one first could outlast a proxy's patience."""
    data = storage.files.map(job.table_file)
    return None if layout.is_outdated(data) else turns.over(Table(data).tsv())


def _batches(job: Job) -> Iterator[Results]:
    model, names = _model(job), list(job.chunks.values_list("results_file", flat=True))
    if not names:
        raise Http404("The job has been deleted.")
    batches = turns.over(Results.from_bytes(storage.read(name), model) for name in names)
    return chain([next(batches)], batches)  # The first, while a failure can still be told by its status.


def _scratch() -> IO[bytes]:
    return tempfile.TemporaryFile(dir=settings.FILE_UPLOAD_TEMP_DIR)


def _part(job: Job, results: Results) -> bytes:
    return build(results, sketched=job.samples.filter(total__gt=0)[1:].exists())


def _chunk_tables(job: Job) -> Iterator[Table]:
    for table_file, results_file in turns.over(list(job.chunks.values_list("table_file", "results_file"))):
        if layout.is_outdated(data := storage.read(table_file)):
            data = _part(job, Results.from_bytes(storage.read(results_file), _model(job)))
        yield Table(data)


def _rebuild_table(job: Job) -> None:
    """Once for each job of an earlier release, whichever request or process comes first."""
    with turns.among(_rebuilding):
        unchanged = Job.objects.filter(pk=job.pk, table_file=job.table_file)
        if unchanged.exists():
            name = join_tables(job, f"{job.prefix}/rebuilt-{secrets.token_hex(4)}.table")
            if not unchanged.update(table_file=name):
                storage.files.delete(name)
    if not (current := Job.objects.filter(pk=job.pk).first()):
        raise Http404("The job has been deleted.")
    job.table_file = current.table_file


def _model(job: Job) -> Model:
    try:
        return job.open_model()
    except ModelError as error:
        raise Unavailable(f"Model {job.model} cannot be used. {error}") from error


def _require_finished(job: Job) -> None:
    if job.active:
        raise WrongState(f"The job is still {job.status}, and has no results yet.")
    if job.status != Status.FINISHED:
        raise WrongState(f"The job has no results: its status is {job.status}. {job.error}".strip())
