"""A backup is a folder: the database's own dump, the stored files, and a note written last.

The service may keep running. Files never change and are stored before the database names them, so
copying them after the dump finds all that it names, except what users have deleted since.
"""

import json
import os
import shutil
import sqlite3
import subprocess
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from django.db import connection
from django.utils import timezone

from classifier import __version__
from classifier.errors import InputError
from ratvec_site import database, storage
from ratvec_site.catalogue.models import ModelVersion
from ratvec_site.jobs.models import DELETED, Job, Worker

FORMAT_VERSION = 1
NOTE = "backup.json"


def back_up(folder: Path) -> None:
    if not connection.introspection.table_names():
        raise InputError("The database is empty. Use the same settings as the service.")
    folder.mkdir(mode=0o700, parents=True)
    _dump(folder / "database")
    for name in _walk(""):
        (copy := folder / "files" / name).parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileNotFoundError), storage.files.open(name) as stored, copy.open("wb") as file:
            shutil.copyfileobj(stored, file)
    note = {
        "format_version": FORMAT_VERSION,
        "program_version": __version__,
        "created_at": timezone.now().isoformat(),
        "database": connection.vendor,
        # Still there after the copy, so none of their files was missed.
        "jobs": list(Job.objects.values_list("pk", flat=True)),
        "models": list(ModelVersion.objects.values_list("pk", flat=True)),
        "files": _sizes(folder),
    }
    (folder / NOTE).write_text(json.dumps(note))


def restore(folder: Path) -> None:
    """Into an empty database and storage, so that nothing is ever overwritten."""
    try:
        note = json.loads((folder / NOTE).read_bytes())
    except (FileNotFoundError, ValueError):
        raise InputError(f"{folder} is not a finished backup: it has no readable {NOTE}.") from None
    if note["format_version"] > FORMAT_VERSION:
        raise InputError(f"The backup needs RatVec Service {note['program_version']} or later.")
    if note["database"] != connection.vendor:
        raise InputError(f"The backup is of a {note['database']} database. Set DATABASE_URL to match.")
    if wrong := note["files"].items() - _sizes(folder).items():
        raise InputError(f"The backup is damaged: {min(wrong)[0]} is missing or has the wrong size.")
    if connection.introspection.table_names() or any(_walk("")):
        raise InputError("The database or the storage is not empty. Restore into new ones.")

    for name in note["files"]:
        if name.startswith("files/"):
            with (folder / name).open("rb") as file:
                storage.files.save(name.removeprefix("files/"), file)
    _load(folder / "database")
    database.migrate()
    _reconcile(note)


def _reconcile(note: dict[str, Any]) -> None:
    """Settle what happened between the dump and the end of the copy."""
    Worker.objects.all().delete()
    for number in set(Job.with_hidden.values_list("pk", flat=True)) - set(note["jobs"]):
        Job.with_hidden.filter(pk=number).update(status=DELETED, idempotency_key=None)
    known = {job.prefix for job in Job.with_hidden.all()}
    for prefix in {name.removeprefix("files/").rpartition("/")[0] for name in note["files"]} - known:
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


def _dump(path: Path) -> None:
    if connection.vendor == "postgresql":
        _run_postgres_tool("pg_dump", "--format=custom", f"--file={path}")
    else:
        with connection.cursor() as cursor:
            cursor.execute("VACUUM INTO %s", [str(path)])


def _load(path: Path) -> None:
    if connection.vendor == "postgresql":
        _run_postgres_tool("pg_restore", "--single-transaction", "--no-owner", "--no-privileges", str(path))
    else:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?immutable=1", uri=True)) as dump:
            dump.backup(connection.connection)


def _run_postgres_tool(program: str, *arguments: str) -> None:
    if not shutil.which(program):
        raise InputError(f"{program} is not on the PATH. Install PostgreSQL's client programs.")
    client = connection.client_class.settings_to_cmd_args_env  # Keeps the password off the command line.
    (_, *where, name), variables = client(connection.settings_dict, [])
    command = [program, *where, f"--dbname={name}", *arguments]
    ran = subprocess.run(command, env=os.environ | (variables or {}), capture_output=True, text=True)
    if ran.returncode:
        raise OSError(ran.stderr.strip())
