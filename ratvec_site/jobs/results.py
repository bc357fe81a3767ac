"""Reading a finished job: its table, one prediction, or a whole download."""

import tempfile
from collections.abc import Iterator
from itertools import chain

from django.conf import settings
from django.http import Http404, StreamingHttpResponse
from django.utils.http import content_disposition_header
from django.utils.text import slugify

from classifier.errors import ModelError
from classifier.model import Model
from classifier.output.formats import FORMATS
from classifier.output.predictions import Prediction
from classifier.output.results import Results
from ratvec_site import storage
from ratvec_site.database import hang_up
from ratvec_site.jobs.models import Job, Status
from ratvec_site.jobs.table import Table, build, merge
from ratvec_site.refusals import Unavailable, WrongState


def table(job: Job) -> Table:
    _require_finished(job)
    return Table(storage.files.map(job.table_file))


def chunk_table(results: Results) -> bytes:
    return build(results.rows(), results.records)


def join_tables(job: Job, name: str) -> str:
    """Store the table of the whole job under about this name, and return the name."""
    parts = (Table(storage.read(part)) for part in job.chunks.values_list("table_file", flat=True))
    folder = settings.FILE_UPLOAD_TEMP_DIR
    with tempfile.TemporaryFile(dir=folder) as file, tempfile.TemporaryFile(dir=folder) as scratch:
        merge(parts, file, scratch)
        file.seek(0)
        return storage.files.save(name, file)


def prediction(job: Job, record: int) -> Prediction:
    """Records are numbered from 1 to `job.total`."""
    _require_finished(job)
    if not 1 <= record <= job.total:
        raise Http404(f"The job's records are numbered from 1 to {job.total}.")
    chunk = job.chunks.filter(first__lte=record).latest("first")
    return Results.from_bytes(storage.read(chunk.results_file), _model(job))[record - chunk.first]


def download(job: Job, format: str) -> StreamingHttpResponse:
    """The same bytes as `ratvec classify --format`, made one chunk at a time."""
    if format not in FORMATS:
        raise Http404(f"There is no such format. Choose one of: {', '.join(FORMATS)}.")
    _require_finished(job)
    model, names = _model(job), list(job.chunks.values_list("results_file", flat=True))
    if not names:
        raise Http404("The job has been deleted.")
    hang_up()
    batches: Iterator[Results] = (Results.from_bytes(storage.read(name), model) for name in names)
    first = next(batches)  # While a failure can still be told by its status.
    writer = FORMATS[format]
    response = StreamingHttpResponse(writer.write(chain([first], batches)), content_type=writer.media_type)
    stem = slugify(job.name.replace(".", "-"))[:80] or "results"
    disposition = content_disposition_header(True, f"{stem}.{writer.extension}")
    response["Content-Disposition"] = str(disposition)
    return response


def _model(job: Job) -> Model:
    try:
        return job.model.open()
    except ModelError as error:
        raise Unavailable(f"Model {job.model} cannot be used. {error}") from error


def _require_finished(job: Job) -> None:
    if job.active:
        raise WrongState(f"The job is still {job.status}, and has no results yet.")
    if job.status != Status.FINISHED:
        raise WrongState(f"The job has no results: its status is {job.status}. {job.error}".strip())
