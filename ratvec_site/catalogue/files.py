"""A model's files in Django's storage, and the memory-mapped copy that each machine reads."""

import shutil
import tempfile
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path

from django.conf import settings
from django.core.files import File
from django.core.files.storage import FileSystemStorage, default_storage

from classifier.errors import CorruptModelError
from classifier.model import KIND, Model, store
from ratvec_site import storage

_opening: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)


@contextmanager
def scratch() -> Iterator[Path]:
    """A folder beside the data: the system's own may be too small for a model."""
    with tempfile.TemporaryDirectory(dir=settings.FILE_UPLOAD_TEMP_DIR) as folder:
        yield Path(folder)


def upload(folder: Path, prefix: str) -> None:
    for name in [
        store.MANIFEST,
        *(f"{array}.npy" for array in store.read_manifest(folder, KIND)["checksums"]),
    ]:
        with (folder / name).open("rb") as file:
            storage.files.save(f"{prefix}/{name}", File(file))


def copy(name: str, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with storage.files.open(name) as stored, path.open("wb") as file:
        shutil.copyfileobj(stored, file)


def remove(prefix: str) -> None:
    storage.files.delete_folder(prefix)
    shutil.rmtree(_copy_of(prefix), ignore_errors=True)


def local_folder(prefix: str) -> Path:
    """Where the model can be mapped: in place if storage is a folder, else in a copy fetched once."""
    if isinstance(default_storage, FileSystemStorage):
        return Path(default_storage.path(prefix))
    folder = _copy_of(prefix)
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with scratch() as drafts:
            for name in storage.files.listdir(prefix)[1]:
                copy(f"{prefix}/{name}", drafts / "model" / name)
            with suppress(OSError):  # Another process got there first.
                (drafts / "model").rename(folder)
    return folder


def open_model(prefix: str) -> Model:
    with _opening[prefix]:  # Opening reads every byte, so threads wait for the first.
        folder = local_folder(prefix)
        stats = {path.name: path.stat() for path in folder.glob("*")}
        try:
            if store.MANIFEST not in stats:
                raise CorruptModelError("The model's files are missing from storage. Import it again.")
            return _open(folder, frozenset((name, s.st_size, s.st_mtime_ns) for name, s in stats.items()))
        except CorruptModelError:
            shutil.rmtree(_copy_of(prefix), ignore_errors=True)  # Storage may still be sound.
            raise


@lru_cache(maxsize=4)
def _open(folder: Path, stamps: frozenset[tuple[str, int, int]]) -> Model:
    """The stamps are part of the key, so that a file changed since it was mapped is verified again."""
    return Model.open(folder)


def _copy_of(prefix: str) -> Path:
    return settings.DATA_DIR / "cache" / prefix
