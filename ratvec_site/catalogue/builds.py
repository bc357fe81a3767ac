"""Builds: asking for one, stopping or repeating it, and the work itself."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, NamedTuple

from django.core.files.uploadedfile import UploadedFile
from django.utils import timezone

from classifier.core.progress import Progress
from classifier.core.references import Reference
from classifier.model import KIND, store
from classifier.reading.references import read_reference
from ratvec_site import storage
from ratvec_site.catalogue import files, swissprot, versions
from ratvec_site.catalogue.models import SWISSPROT, Build, ModelVersion
from ratvec_site.leases import State
from ratvec_site.refusals import WrongState

Role = Literal["reference", "labels", "families"]


class Upload(NamedTuple):
    role: Role
    name: str  # The administrator's, for messages.
    stored: str


def submit(build: Build, uploads: Sequence[tuple[Role, UploadedFile]]) -> None:
    """Store the files, and only then save the build, which queues it."""
    try:
        for number, (role, file) in enumerate(uploads):
            build.uploads.append(
                Upload(role, str(file.name), storage.files.save(f"{build.prefix}/{number}", file))
            )
    except OSError as error:
        storage.files.delete_folder(build.prefix)
        raise storage.refusal(error) from error
    build.save()


def fetch_swissprot(make_default: bool) -> Build:
    if Build.objects.filter(uploads=[], state__in=(State.WAITING, State.RUNNING)).exists():
        raise WrongState("Swiss-Prot is already being fetched.")
    return Build.objects.create(name=SWISSPROT, make_default=make_default, source=swissprot.SOURCE)


def cancel(build: Build) -> None:
    """Its worker stops at its next report of progress."""
    active = Build.objects.filter(pk=build.pk, state__in=(State.WAITING, State.RUNNING))
    if not active.update(state=State.CANCELLED, ended_at=timezone.now()):
        raise WrongState(f"{build} has already ended.")


def retry(build: Build) -> None:
    stopped = Build.objects.filter(pk=build.pk, state__in=(State.FAILED, State.CANCELLED))
    if not stopped.update(
        state=State.WAITING, failures=0, crashes=0, step="", share=0, error="", ended_at=None
    ):
        raise WrongState("Only a failed or cancelled build can be retried.")


def delete(build: Build) -> None:
    """Its model, if it made one, stays."""
    Build.objects.filter(pk=build.pk).delete()
    storage.files.delete_folder(build.prefix)


@contextmanager
def built(build: Build, progress: Progress) -> Iterator[ModelVersion]:
    """Make the model and store its files. They stay only if the block adds it to the catalogue."""
    from classifier.methods.building import (
        build as learn,  # The web tier never gets here, and so loads no numba.
    )

    with files.scratch() as scratch:
        if build.uploads:
            progress("Reading the reference", 0)
            reference, source, read = _read_uploads(build, scratch), build.source, 0.05
        else:
            read = 0.4
            reference, source = swissprot.download(scratch, _part(progress, 0, read))
        build.report = reference.report
        folder = scratch / "model" / build.name
        learn(reference, method=build.method, source=source, progress=_part(progress, read, 0.97)).save(
            folder
        )
        progress("Verifying and storing the model", 0.97)
        build.report = store.read_manifest(folder, KIND)["report"]
        with versions.stored(folder, build.name) as model:
            yield model


def _part(progress: Progress, start: float, end: float) -> Progress:
    return lambda step, share: progress(step, start + share * (end - start))


def _read_uploads(build: Build, scratch: Path) -> Reference:
    paths: dict[Role, list[Path]] = {"reference": [], "labels": [], "families": []}
    for number, (role, name, stored) in enumerate(build.uploads):
        paths[role].append(scratch / str(number) / name)
        files.copy(stored, paths[role][-1])
    labels, families = next(iter(paths["labels"]), None), next(iter(paths["families"]), None)
    return read_reference(paths["reference"], labels=labels, families=families)
