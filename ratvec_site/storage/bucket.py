import base64
import hashlib
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property, lru_cache
from mmap import ACCESS_READ, mmap
from pathlib import Path
from typing import Any

from boto3.exceptions import Boto3Error
from botocore.awsrequest import AWSRequest
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from django.conf import settings
from django.core.files import File
from storages.backends.s3 import S3Storage

_CLIENT = Config(
    connect_timeout=5,
    read_timeout=30,
    retries={"max_attempts": 2},
    max_pool_connections=50,
    # Older servers, such as MinIO's of 2024, refuse the checksums that boto3 would add.
    request_checksum_calculation="when_required",
    response_checksum_validation="when_required",
)


@contextmanager
def _as_os_error() -> Iterator[None]:
    """Callers handle one kind of failure, whichever the storage."""
    try:
        yield
    except (Boto3Error, BotoCoreError, ClientError) as error:
        raise OSError(f"S3: {error}") from error


def _use_md5(request: AWSRequest, **details: Any) -> None:
    """Deleting many objects requires a checksum, and this is the one that every server knows."""
    for name in ("x-amz-checksum-crc32", "x-amz-sdk-checksum-algorithm", "Content-MD5"):
        del request.headers[name]
    checksum = hashlib.md5(request.body, usedforsecurity=False).digest()
    request.headers["Content-MD5"] = base64.b64encode(checksum).decode()


class BucketStorage(S3Storage):
    def get_default_settings(self) -> dict[str, Any]:
        return super().get_default_settings() | {
            "client_config": _CLIENT,
            "max_memory_size": 16_000_000,  # Larger downloads go to disk.
        }

    @cached_property
    def connection(self) -> Any:
        """One for all threads, of which the web tier has too many to give each its own."""
        shared = super().connection
        shared.meta.client.meta.events.register("before-sign.s3.DeleteObjects", _use_md5)
        return shared

    _save = _as_os_error()(S3Storage._save)
    delete = _as_os_error()(S3Storage.delete)
    exists = _as_os_error()(S3Storage.exists)
    listdir = _as_os_error()(S3Storage.listdir)
    size = _as_os_error()(S3Storage.size)

    def link(self, name: str, path: Path) -> bool:
        return False

    @_as_os_error()
    def _open(self, name: str, mode: str = "rb") -> File:
        opened = super()._open(name, mode)
        opened.seek(0)  # Downloads it now.
        return opened

    @lru_cache(maxsize=16)  # noqa: B019 (there is one storage, for the life of the process)
    @_as_os_error()
    def map(self, name: str) -> mmap:
        # The copy has no name, so nothing of a deleted job stays behind on this machine.
        with tempfile.TemporaryFile(dir=settings.FILE_UPLOAD_TEMP_DIR) as copy:
            self.bucket.download_fileobj(name, copy)
            copy.flush()
            return mmap(copy.fileno(), 0, access=ACCESS_READ)

    @_as_os_error()
    def folder_size(self, name: str) -> int:
        return sum(each.size for each in self.bucket.objects.filter(Prefix=f"{name}/"))

    @_as_os_error()
    def delete_folder(self, name: str) -> None:
        answers = self.bucket.objects.filter(Prefix=f"{name}/").delete()
        # The status is 200 even if objects stay.
        if errors := [error for answer in answers for error in answer.get("Errors", ())]:
            raise OSError(f"S3: {len(errors):,} files were not deleted ({errors[0].get('Code')})")
