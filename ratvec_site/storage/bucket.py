import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from mmap import ACCESS_READ, mmap
from typing import Any

from boto3.exceptions import Boto3Error
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from django.conf import settings
from django.core.files import File
from storages.backends.s3 import S3Storage


@contextmanager
def _as_os_error() -> Iterator[None]:
    """Callers handle one kind of failure, whichever the storage."""
    try:
        yield
    except (Boto3Error, BotoCoreError, ClientError) as error:
        raise OSError(f"S3: {error}") from error


class BucketStorage(S3Storage):
    def get_default_settings(self) -> dict[str, Any]:
        return super().get_default_settings() | {
            "client_config": Config(connect_timeout=5, read_timeout=30, retries={"max_attempts": 2}),
            "max_memory_size": 16_000_000,  # Larger downloads go to disk.
        }

    @_as_os_error()
    def _save(self, name: str, content: File) -> str:
        return super()._save(name, content)

    @_as_os_error()
    def _open(self, name: str, mode: str = "rb") -> File:
        opened = super()._open(name, mode)
        opened.seek(0)  # Downloads it now.
        return opened

    @_as_os_error()
    def exists(self, name: str) -> bool:
        return super().exists(name)

    @lru_cache(maxsize=16)  # noqa: B019 (there is one storage, for the life of the process)
    @_as_os_error()
    def map(self, name: str) -> mmap:
        # The copy has no name, so nothing of a deleted job stays behind on this machine.
        with tempfile.TemporaryFile(dir=settings.FILE_UPLOAD_TEMP_DIR) as copy:
            self.bucket.download_fileobj(name, copy)
            copy.flush()
            return mmap(copy.fileno(), 0, access=ACCESS_READ)

    @_as_os_error()
    def delete_folder(self, name: str) -> None:
        self.bucket.objects.filter(Prefix=f"{name}/").delete()
