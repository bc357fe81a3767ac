"""A backup is a folder: the database's own dump, the stored files, and a note written last.

The service may keep running. Files never change and are stored before the database names them, so
copying them after the dump finds all that it names, except what users have deleted since.
The database may be an earlier release's, so a backup asks only for what that has too.
"""

import hashlib
import json
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import connection
from django.utils import timezone

from classifier import __version__
from classifier.errors import InputError
from classifier.model import store
from ratvec_site import data_folder, database, storage
from ratvec_site.accounts.callers import digest
from ratvec_site.catalogue import listing
from ratvec_site.catalogue.models import ModelVersion
from ratvec_site.jobs.models import Job, Sample, Worker, mark_deleted
from ratvec_site.ops import dumps

FORMAT_VERSION = 2  # The first had sizes, but no checksums.
NOTE = "backup.json"

Note = dict[str, Any]


def back_up(folder: Path) -> None:
    if not connection.introspection.table_names():
        raise InputError("The database is empty. Use the same settings as the service.")
    folder.mkdir(mode=0o700, parents=True)
    try:
        needed = _needed()
        dumps.dump(folder / "database")
        _copy_files(folder / "files")
        note = _describe(folder)
        needed = {name: needed[name] for name in _needed().keys() & needed.keys()}
        missing = [name for name in needed if f"files/{name}" not in note["files"]]
        if missing and len(missing) == len(needed):
            raise InputError(
                "The storage has none of the files that the database names, so no backup was made. "
                "Use the same RATVEC_DATA_DIR and RATVEC_S3_BUCKET as the service."
            )
        (folder / NOTE).write_text(json.dumps(note | {"checksum": digest(note)}))
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    if missing:  # All the more reason to keep the rest.
        owners = sorted({needed[name] for name in missing})
        raise OSError(
            f"The backup in {folder} is incomplete, as the storage lacks files of {', '.join(owners[:10])}"
            f"{' and more' if owners[10:] else ''}. It can restore all else"
        )


def _needed() -> dict[str, str]:
    """The files that the database names, and whose they are."""
    needed = {
        f"{model.prefix}/{store.MANIFEST}": f"model {model}"
        for model in ModelVersion.objects.only("name", "version", "key")
    }
    columns = "table_file", "chunks__input_file", "chunks__results_file", "chunks__table_file"
    for number, *names in Job.objects.values_list("pk", *columns).iterator():
        needed |= dict.fromkeys(filter(None, names), f"job {number}")
    if Sample._meta.db_table in connection.introspection.table_names():
        samples = Sample.objects.filter(job__in=Job.objects.values("pk"))
        for number, name, parts in samples.values_list("job", "input_file", "parts").iterator():
            needed |= dict.fromkeys(filter(None, [name, *(part[0] for part in parts)]), f"job {number}")
    return needed


def _copy_files(folder: Path) -> None:
    for name in _walk(""):
        (copy := folder / name).parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileNotFoundError), storage.files.open(name) as stored, copy.open("wb") as file:
            shutil.copyfileobj(stored, file)


def _describe(folder: Path) -> Note:
    sizes = _sizes(folder)
    return {
        "format_version": FORMAT_VERSION,
        "program_version": __version__,
        "created_at": timezone.now().isoformat(),
        "database": connection.vendor,
        # Still there after the copy, so none of their files was missed.
        "jobs": list(Job.objects.values_list("pk", flat=True)),
        "models": list(ModelVersion.objects.values_list("pk", flat=True)),
        "files": sizes,
        "checksums": {name: _checksum(folder / name) for name in sizes},
    }


def restore(folder: Path) -> None:
    """Into an empty database and storage, or those that this same restore has left half filled."""
    note = _verified(folder)
    where = [connection.settings_dict[part] for part in ("HOST", "PORT", "NAME")]
    attempt = digest(note, str(where), settings.STORAGES["default"])
    marker = settings.DATA_DIR / data_folder.RESTORING_FILE
    loaded = connection.introspection.table_names()
    if (loaded or any(_walk(""))) and not (marker.exists() and marker.read_text() == attempt):
        raise InputError("The database or the storage is not empty. Restore into new ones.")
    marker.write_text(attempt)
    if not loaded:
        for name in note["files"]:
            if (stored := name.removeprefix("files/")) != name:
                storage.files.delete(stored)
                with (folder / name).open("rb") as file:
                    storage.files.save(stored, file)
        dumps.load(folder / "database")
    database.migrate()
    _reconcile(note)
    listing.write()
    marker.unlink()


def _verified(folder: Path) -> Note:
    try:
        note = json.loads((folder / NOTE).read_bytes())
    except (FileNotFoundError, ValueError):
        raise InputError(f"{folder} is not a finished backup: it has no readable {NOTE}.") from None
    checksum = note.pop("checksum", None)
    if (checksum or note.get("format_version") != 1) and checksum != digest(note):
        raise InputError(f"The backup is damaged: {NOTE} has changed.")
    if note["format_version"] > FORMAT_VERSION:
        raise InputError(f"The backup needs RatVec Service {note['program_version']} or later.")
    if note["database"] != connection.vendor:
        raise InputError(f"The backup is of a {note['database']} database. Set DATABASE_URL to match.")
    if wrong := note["files"].items() - _sizes(folder).items():
        raise InputError(f"The backup is damaged: {min(wrong)[0]} is missing or has the wrong size.")
    for name, checksum in note.get("checksums", {}).items():
        if _checksum(folder / name) != checksum:
            raise InputError(f"The backup is damaged: {name} has changed.")
    return note


def _reconcile(note: Note) -> None:
    """Settle what happened between the dump and the end of the copy."""
    Worker.objects.all().delete()
    for number in set(Job.with_hidden.values_list("pk", flat=True)) - set(note["jobs"]):
        mark_deleted(pk=number)
    known = {job.prefix for job in Job.with_hidden.all()}
    for prefix in {"/".join(name.split("/")[1:3]) for name in note["files"]} - known:
        if prefix.startswith("jobs/"):  # Submitted after the dump, so nothing would ever expire it.
            storage.files.delete_folder(prefix)
    ModelVersion.objects.exclude(pk__in=note["models"]).update(retired=True, is_default=False)


def _walk(prefix: str) -> Iterator[str]:
    with suppress(FileNotFoundError):
        folders, files = storage.files.listdir(prefix)
        yield from (prefix + name for name in files)
        for name in folders:
            yield from _walk(f"{prefix}{name}/")


def _sizes(folder: Path) -> dict[str, int]:
    return {
        str(path.relative_to(folder)): path.stat().st_size for path in folder.rglob("*") if path.is_file()
    }


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
