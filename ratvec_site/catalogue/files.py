"""A model's files in Django's storage, and the memory-mapped copy that each machine reads."""

import shutil
import tempfile
import threading
from collections import defaultdict
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from django.conf import settings
from django.core.files import File
from django.core.files.storage import FileSystemStorage, default_storage

from classifier.errors import CorruptModelError
from classifier.model import Model

_opening: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)


def upload(folder: Path, prefix: str) -> None:
    for path in folder.iterdir():
        with path.open("rb") as file:
            default_storage.save(f"{prefix}/{path.name}", File(file))


def download(prefix: str, folder: Path) -> None:
    folder.mkdir(parents=True)
    for name in _names(prefix):
        with default_storage.open(f"{prefix}/{name}") as stored, (folder / name).open("wb") as copy:
            shutil.copyfileobj(stored, copy)


def remove(prefix: str) -> None:
    for name in _names(prefix):
        default_storage.delete(f"{prefix}/{name}")
    default_storage.delete(prefix)
    shutil.rmtree(_copy_of(prefix), ignore_errors=True)


def local_folder(prefix: str) -> Path:
    """Where the model can be mapped: in place if storage is a folder, else in a copy fetched once."""
    if isinstance(default_storage, FileSystemStorage):
        return Path(default_storage.path(prefix))
    folder = _copy_of(prefix)
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            download(prefix, draft := Path(scratch, "model"))
            with suppress(OSError):  # Another process got there first.
                draft.rename(folder)
    return folder


def open_model(prefix: str) -> Model:
    with _opening[prefix]:  # Opening reads every byte, so threads wait for the first.
        return _open(prefix)


@lru_cache(maxsize=4)
def _open(prefix: str) -> Model:
    folder = local_folder(prefix)
    try:
        if not any(folder.glob("*")):
            raise CorruptModelError("The model's files are missing from storage. Import it again.")
        return Model.open(folder)
    except CorruptModelError:
        shutil.rmtree(_copy_of(prefix), ignore_errors=True)  # Storage may still be sound.
        raise


def _copy_of(prefix: str) -> Path:
    return settings.DATA_DIR / "cache" / prefix


def _names(prefix: str) -> list[str]:
    try:
        return default_storage.listdir(prefix)[1]
    except FileNotFoundError:
        return []
