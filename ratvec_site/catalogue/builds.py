"""Builds: asking for one, changing, confirming, stopping or repeating it. `making` does the work."""

import shutil
import uuid
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, Literal, NamedTuple

from django.core.files.uploadedfile import UploadedFile
from django.db import IntegrityError, transaction
from django.db.models import Q
from django.utils import timezone

from ratvec_site import storage
from ratvec_site.catalogue import files, versions
from ratvec_site.catalogue.models import ACTIVE, SOURCE_NAMES, STOPPED, Build, Kind
from ratvec_site.leases import State
from ratvec_site.refusals import WrongState

Role = Literal["reference", "labels", "families"]
Files = Sequence[tuple[Role, UploadedFile]]

# A worker has a process for each line, so that nobody waits for a preview behind a long build.
LINES = {"previews": Q(confirmed=False), "builds": Q(confirmed=True)}
_PREVIEWED = Q(state=State.DONE, confirmed=False)


class Upload(NamedTuple):
    role: Role
    name: str  # The administrator's, for messages.
    stored: str


def waiting_lines() -> list[str]:
    return [name for name, line in LINES.items() if Build.objects.filter(line, state=State.WAITING).exists()]


def submit(build: Build, uploads: Files) -> Build:
    """Store the files, and only then save the build, which queues it. One key makes one build."""
    try:
        with _stored(build, uploads) as build.uploads, transaction.atomic():
            build.save()
    except IntegrityError:
        return Build.objects.get(key=build.key)
    return build


def revise(build: Build, keep: Collection[str], uploads: Files, **fields: Any) -> None:
    """Read a stopped or previewed build again, with the stored files in `keep` and new ones."""
    replaced = {role for role, _ in uploads} - {"reference"}
    earlier = [Upload(*each) for each in build.uploads]
    kept = [each for each in earlier if each.stored in keep and each.role not in replaced]
    with _stored(build, uploads) as added:
        # Choices may not fit other files, or may be what the preview failed on.
        layout = build.layout if build.confirmed and kept + added == earlier else {}
        changes = {"uploads": kept + added, "layout": layout, "confirmed": False, **fields}
        _queue_again(build, _PREVIEWED | Q(state__in=STOPPED), "It cannot be changed now.", **changes)
    _remove([each for each in earlier if each not in kept])


def answer(build: Build, layout: dict[str, Any], confirmed: bool) -> None:
    """Answer a preview: build with these choices, or see what they give."""
    _queue_again(build, _PREVIEWED, "Its preview has been answered.", layout=layout, confirmed=confirmed)


def fetch(kind: Kind, make_default: bool) -> Build:
    """A fetch that is under way is not started twice."""
    with versions.exclusively():
        return Build.objects.filter(kind=kind, state__in=ACTIVE).first() or Build.objects.create(
            kind=kind, name=kind, make_default=make_default, source={"name": SOURCE_NAMES[kind]}
        )


def cancel(build: Build) -> None:
    """Its process ends within seconds, whatever it is doing."""
    active = Build.objects.filter(pk=build.pk, state__in=ACTIVE)
    if not active.update(state=State.CANCELLED, ended_at=timezone.now()):
        raise WrongState(f"{build} has already ended.")


def retry(build: Build) -> None:
    _queue_again(build, Q(state__in=STOPPED), "Only a failed or cancelled build can be retried.")


def delete(build: Build) -> None:
    """Its model, if it made one, stays."""
    Build.objects.filter(pk=build.pk).delete()
    storage.files.delete_folder(build.prefix)
    if build.state != State.DONE and not Build.objects.filter(kind=build.kind, state__in=ACTIVE).exists():
        shutil.rmtree(files.downloads(build.kind), ignore_errors=True)


def _queue_again(build: Build, condition: Q, refusal: str, **fields: Any) -> None:
    afresh = {"failures": 0, "crashes": 0, "step": "", "share": 0, "error": "", "ended_at": None}
    if not Build.objects.filter(condition, pk=build.pk).update(state=State.WAITING, **afresh, **fields):
        raise WrongState(refusal)


@contextmanager
def _stored(build: Build, uploads: Files) -> Iterator[list[Upload]]:
    """The files stay only if the block succeeds."""
    stored: list[Upload] = []
    try:
        for role, file in uploads:
            name = storage.files.save(f"{build.prefix}/{uuid.uuid4()}", file)
            stored.append(Upload(role, str(file.name), name))
        yield stored
    except Exception as error:
        _remove(stored)
        if isinstance(error, OSError):
            raise storage.refusal(error) from error
        raise


def _remove(uploads: list[Upload]) -> None:
    with suppress(OSError):  # They go with the build's folder.
        for upload in uploads:
            storage.files.delete(upload.stored)
