"""A model's files in Django's storage, and the memory-mapped copy that each machine reads."""

import resource
import shutil
import tempfile
import threading
import time
import uuid
from collections import defaultdict
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from django.conf import settings
from django.core.files import File
from django.core.files.storage import FileSystemStorage, default_storage

from classifier.errors import CorruptModelError
from classifier.model import KIND, Model, store
from ratvec_site import storage

IDLE_SECONDS = 600  # After which a model is closed, so that a deleted one gives its room back.
_FILES_A_MODEL = 128  # Each of its mapped arrays holds a descriptor. This leaves half for other uses.


class _Opened(NamedTuple):
    model: Model
    stamps: dict[str, tuple[int, int]]  # A file that has changed since is verified again.
    used_at: float


_opening: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)
_opened: dict[str, _Opened] = {}


def prefix_of(key: uuid.UUID | str) -> str:
    return f"models/{key}"


@contextmanager
def scratch() -> Iterator[Path]:
    """A folder beside the data: the system's own may be too small for a model."""
    with tempfile.TemporaryDirectory(dir=settings.FILE_UPLOAD_TEMP_DIR) as folder:
        yield Path(folder)


def upload(folder: Path, prefix: str, shared: bool) -> None:
    """`shared`: nothing will change the folder's files, so storage may link to them."""
    arrays = store.read_manifest(folder, KIND)["checksums"]
    for name in [store.MANIFEST, *(f"{array}.npy" for array in arrays)]:
        if not (shared and storage.files.link(f"{prefix}/{name}", folder / name)):
            with (folder / name).open("rb") as file:
                storage.files.save(f"{prefix}/{name}", File(file))


def copy(name: str, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with storage.files.open(name) as stored, path.open("wb") as file:
        shutil.copyfileobj(stored, file)


def remove(prefix: str) -> None:
    storage.files.delete_folder(prefix)
    shutil.rmtree(_copy_of(prefix), ignore_errors=True)


def keep_copies_of(prefixes: Callable[[], Container[str]]) -> None:
    """Drop this machine's copies of the models that another machine has removed."""
    if copies := list(_copy_of("models").glob("*")):
        kept = prefixes()  # Asked for last: a model is in the catalogue before it is copied.
        for copy in copies:
            if prefix_of(copy.name) not in kept:
                shutil.rmtree(copy, ignore_errors=True)


def local_path(prefix: str) -> Path:
    """Where the model can be mapped: in place if storage is a folder, else in a copy."""
    in_place = isinstance(default_storage, FileSystemStorage)
    return Path(default_storage.path(prefix)) if in_place else _copy_of(prefix)


def local_folder(prefix: str) -> Path:
    """As `local_path`, and a copy is fetched if it is not there yet."""
    if (folder := local_path(prefix)) == _copy_of(prefix) and not folder.exists():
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
        stamps = {path.name: (s.st_size, s.st_mtime_ns) for path in folder.glob("*") for s in [path.stat()]}
        known = _opened.pop(prefix, None)
        try:
            if store.MANIFEST not in stamps:
                raise CorruptModelError("The model's files are missing from storage. Import it again.")
            model = known.model if known and known.stamps == stamps else Model.open(folder)
        except CorruptModelError:
            shutil.rmtree(_copy_of(prefix), ignore_errors=True)  # Storage may still be sound.
            raise
        _opened[prefix] = _Opened(model, stamps, time.monotonic())
    _close_unused()
    return model


def _close_unused() -> None:
    """Jobs take turns, so a small fixed number of open models would be opened again for every chunk."""
    room = max(resource.getrlimit(resource.RLIMIT_NOFILE)[0] // _FILES_A_MODEL, 8)
    for place, (prefix, opened) in enumerate(reversed(_opened.copy().items())):
        if place >= room or time.monotonic() - opened.used_at > IDLE_SECONDS:
            _opened.pop(prefix, None)


def _copy_of(prefix: str) -> Path:
    return settings.DATA_DIR / "cache" / prefix


def downloads(kind: str) -> Path:
    """Where a fetch keeps what it has so far, for its next attempt."""
    return settings.DATA_DIR / "downloads" / kind
