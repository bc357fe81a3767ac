"""Where the program keeps what it makes."""

import atexit
import os
import shutil
import stat
import tempfile
from functools import cache
from pathlib import Path

from platformdirs import user_data_path


def data_dir() -> Path:
    return Path(os.environ.get("RATVEC_DATA_DIR") or user_data_path("ratvec")).expanduser().absolute()


def kept(name: str) -> Path:
    """Where to keep what can be made again: in the data folder, unless that lacks it and is read-only."""
    path = data_dir() / name
    return path if os.access(path, os.R_OK) or can_make(path) else spare_dir() / name


def can_make(folder: Path) -> bool:
    """Whether files can be put in this folder, once it and those above it are made."""
    nearest = next(each for each in (folder, *folder.absolute().parents) if os.path.lexists(each))
    return nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)


@cache
def spare_dir() -> Path:
    """For a read-only home, as in a container. It holds code, so nobody else may write to it."""
    folder = Path(tempfile.gettempdir(), f"ratvec-{os.getuid()}")
    try:
        folder.mkdir(mode=0o700, exist_ok=True)
        status = folder.lstat()
        if stat.S_ISDIR(status.st_mode) and status.st_uid == os.getuid() and not status.st_mode & 0o077:
            return folder
    except FileExistsError:
        pass
    folder = Path(tempfile.mkdtemp(prefix="ratvec-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder
