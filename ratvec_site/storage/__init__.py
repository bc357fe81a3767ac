"""Django's storage, in a folder or an S3 bucket, with the few operations that it lacks."""

import errno
from mmap import mmap
from pathlib import Path
from typing import IO, Protocol, cast

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from ratvec_site.refusals import DiskFull, Refusal, Unavailable


class Files(Protocol):
    def save(self, name: str, content: IO[bytes]) -> str: ...

    def link(self, name: str, path: Path) -> bool:
        """Store an immutable file without copying it, if that can be done."""

    def open(self, name: str) -> IO[bytes]: ...

    def exists(self, name: str) -> bool: ...

    def delete(self, name: str) -> None: ...

    def listdir(self, path: str) -> tuple[list[str], list[str]]: ...

    def map(self, name: str) -> mmap:
        """An immutable file, mapped into memory."""

    def size(self, name: str) -> int: ...

    def folder_size(self, name: str) -> int: ...

    def delete_folder(self, name: str) -> None: ...


files = cast(Files, default_storage)


def write(name: str, data: bytes) -> str:
    return files.save(name, ContentFile(data))


def read(name: str) -> bytes:
    with files.open(name) as file:
        return file.read()


def is_disk_full(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


def refusal(error: OSError) -> Refusal:
    """What to tell the user, who has no use for paths and error numbers."""
    if is_disk_full(error):
        return DiskFull("The service's disk is full. Try again once its administrator has made room.")
    return Unavailable("The service cannot reach its stored files. Try again shortly.", retry_after=5)
