"""The service's models by name, for programs that start no server. The service keeps a listing for them."""

import json
import os
import uuid
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from classifier.core.folders import data_dir
from classifier.errors import InputError, check_version
from classifier.model.store import MANIFEST

LISTING = "models.json"
FORMAT_VERSION = 1


class Installed(NamedTuple):
    name: str
    version: int
    default: bool
    folder: str  # From the data folder.
    former_keys: list[str]  # The names of the folders that it had before it was rebuilt.

    @property
    def label(self) -> str:
        return f"{self.name}:{self.version}"


def locate(model: Path | str) -> Path:
    """A model's folder or archive, from its path or `NAME[:VERSION]`. A path comes first."""
    path = Path(model)
    if path.is_file() or (path / MANIFEST).exists():
        return path
    listed = listing()
    for each in listed:
        if str(model) in (each.name, each.label) or path.name in each.former_keys:
            return _folder(each)
    if path.exists():
        return path
    known = f"Installed: {', '.join(each.label for each in listed)}." if listed else "None is installed."
    if model in ("pfam", "swissprot"):
        known += f" 'ratvec models fetch {model}' installs it."
    raise InputError(
        f"{model} does not exist, and no installed model has that name. {known} "
        "A model can also be a folder from 'ratvec build' or an archive from 'ratvec models export'."
    )


def default() -> Path | None:
    """The default model's folder. None means the starter that ships with the program."""
    return next((_folder(each) for each in listing() if each.default), None)


def listing() -> list[Installed]:
    """A name means the first of its versions here."""
    if not os.access(data_dir(), os.X_OK):  # As in a container, whose home may be another user's.
        return []
    path = data_dir() / LISTING
    try:
        stored = json.loads(path.read_bytes())
        version = int(stored["format_version"])
        listed = [Installed(**each) for each in stored["models"]] if version == FORMAT_VERSION else []
    except (FileNotFoundError, NotADirectoryError):
        return _never_listed()
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{path} is damaged. 'ratvec models list' writes it again.") from None
    check_version(str(path), version, FORMAT_VERSION)
    return listed


def pack(models: list[Installed]) -> str:
    listed = [each._asdict() for each in models]
    return json.dumps({"format_version": FORMAT_VERSION, "models": listed}, indent=1)


def _folder(model: Installed) -> Path:
    if not (folder := data_dir() / model.folder).exists():
        raise InputError(
            f"The files of {model.label} are not on this machine. "
            f"'ratvec models export {model.label}' fetches them from the service's storage."
        )
    return folder


def _never_listed() -> list[Installed]:
    """The first release kept no listing, and its service may not have been started since."""
    if not (database := data_dir() / "database" / "ratvec.sqlite3").exists():
        return []
    import sqlite3

    # Its starter gives way to today's. With no log beside it, the file is read without writing anything.
    query = """SELECT name, version, is_default AND name != 'starter', key FROM catalogue_modelversion
        ORDER BY is_default DESC, retired, version DESC"""
    mode = "mode=ro" if Path(f"{database}-wal").exists() else "immutable=1"
    with closing(sqlite3.connect(f"{database.as_uri()}?{mode}", uri=True)) as connection:
        try:
            rows = connection.execute(query).fetchall()
        except sqlite3.DatabaseError as error:
            if "no such table" in str(error):  # A new service, in its first second.
                return []
            raise InputError(f"Cannot read the installed models from {database} ({error}).") from None
    return [
        Installed(name, version, bool(default), f"files/models/{uuid.UUID(key)}", [])
        for name, version, default, key in rows
    ]
