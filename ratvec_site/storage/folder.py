import errno
import os
import shutil
from contextlib import suppress
from mmap import ACCESS_READ, mmap
from pathlib import Path

from django.core.files import File
from django.core.files.storage import FileSystemStorage

RESERVE = 100_000_000  # Bytes left free, so that SQLite can still record what went wrong.


def require_room(folder: str | os.PathLike[str], size: int) -> None:
    if shutil.disk_usage(folder).free - size < RESERVE:
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


class FolderStorage(FileSystemStorage):
    def _save(self, name: str, content: File) -> str:
        require_room(self.location, content.size)
        name = super()._save(name, content)  # type: ignore[misc]
        self._flush(name)
        return name

    def link(self, name: str, path: Path) -> bool:
        (stored := Path(self.path(name))).parent.mkdir(parents=True, exist_ok=True)
        try:
            stored.hardlink_to(path)
        except OSError:  # Another file system, or one without links.
            return False
        self._flush(name)
        return True

    def _flush(self, name: str) -> None:
        """The database will vouch for it, also after a power cut."""
        with self.open(name) as written:
            os.fsync(written.fileno())

    def map(self, name: str) -> mmap:
        with Path(self.path(name)).open("rb") as file:
            return mmap(file.fileno(), 0, access=ACCESS_READ)

    def folder_size(self, name: str) -> int:
        return sum(path.stat().st_size for path in Path(self.path(name)).rglob("*") if path.is_file())

    def delete_folder(self, name: str) -> None:
        with suppress(FileNotFoundError):
            shutil.rmtree(self.path(name))
