"""Downloads that outlast passing faults, go on where they stopped, and are checked."""

import gzip
import hashlib
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import httpx
from django.utils.html import strip_tags

from classifier import __version__
from classifier.core.progress import Progress
from classifier.errors import InputError
from ratvec_site import retrying
from ratvec_site.retrying import NotNow

PATIENCE = 600  # Seconds for which one request is repeated, while it brings nothing new.
_BY_HAND = "or fetch the files by hand and give their folder to 'ratvec models fetch --from'"

T = TypeVar("T")


class DownloadError(InputError):
    def __init__(self, cause: str, advice: str = "Try again later: the download goes on where it stopped"):
        super().__init__(f"{cause}. No model was built. {advice}.")
        self.cause = cause


class Refused(DownloadError):
    """The server has no such file, or will not give it. Asking again would not help."""


class _Advanced(Exception):
    """A download broke off, but not before it got further."""


class Downloader:
    def __init__(self, progress: Progress) -> None:
        headers = {"User-Agent": f"ratvec-service/{__version__}"}
        timeout = httpx.Timeout(120, connect=20)
        self.client = httpx.Client(headers=headers, timeout=timeout, follow_redirects=True)
        self._progress = progress
        self._step, self._start, self._end, self._share = "", 0.0, 0.0, 0.0

    def begin(self, step: str, end: float) -> None:
        """The next step, which takes the progress up to `end`."""
        self._start, self._end = self._end, end
        self.advance(0, step)

    def advance(self, share: float, step: str = "") -> None:
        self._step, self._share = step or self._step, self._start + share * (self._end - self._start)
        self._progress(self._step, self._share)

    def get(self, url: httpx.URL, read: Callable[[httpx.Response], T]) -> T:
        """Ask until `read` accepts the answer."""

        def attempt() -> T:
            response = _accepted(self.client.get(url))
            try:
                return read(response)
            except (ValueError, KeyError) as error:
                raise NotNow(f"sent a broken answer ({error})") from None

        return self._patiently(url, attempt, PATIENCE)

    def save(self, address: str, path: Path, md5: str = "", patience: float | None = None) -> None:
        """A file that an earlier attempt left is kept as far as the server still has the same one."""
        url = httpx.URL(address)
        if md5 and path.exists() and not fault_of(path, md5):
            return
        damaged = 0

        def attempt() -> None:
            nonlocal damaged
            self._continue(url, path)
            if fault := fault_of(path, md5):
                path.unlink()
                if (damaged := damaged + 1) > 2:  # Each try is the whole file.
                    raise DownloadError(
                        f"{url.host} sent {path.name} three times, and {fault}",
                        f"Try again later, {_BY_HAND}",
                    )
                raise NotNow(f"sent {path.name}, but {fault}")

        while True:
            try:
                return self._patiently(url, attempt, PATIENCE if patience is None else patience)
            except _Advanced:
                continue

    def _continue(self, url: httpx.URL, path: Path) -> None:
        note = path.with_name(f".{path.name}.version")
        have = path.stat().st_size if path.exists() else 0
        packed = path.suffix == ".gz"  # The others are small, and no check would tell a wrong join.
        version = note.read_text() if packed and have and note.exists() else ""
        headers = {"Accept-Encoding": "identity"}  # Ranges count the file's own bytes.
        headers |= {"Range": f"bytes={have}-", "If-Range": version} if version else {}
        with self.client.stream("GET", url, headers=headers) as response:
            if response.status_code == httpx.codes.REQUESTED_RANGE_NOT_SATISFIABLE and version:
                return  # It was whole. If not, the check will tell.
            resumed = _accepted(response).status_code == httpx.codes.PARTIAL_CONTENT
            start = have if resumed else 0
            size = start + int(response.headers.get("Content-Length", 0))
            with path.open("ab" if resumed else "wb") as file:
                tag = response.headers.get("ETag", "W/")  # A weak one may not stand in If-Range.
                note.write_text(response.headers.get("Last-Modified", "") if tag.startswith("W/") else tag)
                # Some servers call a .gz file an encoding of its content. It is kept as it is named.
                blocks = response.iter_raw() if packed else response.iter_bytes()
                try:
                    for block in blocks:
                        file.write(block)
                        self.advance(min(file.tell() / max(size, 1), 1))
                except httpx.RequestError:
                    if resumed and file.tell() > have:
                        raise _Advanced from None
                    raise

    def _patiently(self, url: httpx.URL, attempt: Callable[[], T], patience: float) -> T:
        def waiting(error: Exception) -> None:
            self._progress(f"{self._step}: {url.host} {_cause(error)}. Trying again", self._share)

        try:
            return retrying.patiently(attempt, lambda: patience, waiting)
        except (NotNow, httpx.RequestError) as error:
            self._progress(self._step, self._share)
            raise DownloadError(f"{url.host} {_cause(error)}") from None


def fault_of(path: Path, md5: str = "") -> str:
    """By the publisher's checksum, or else by gzip's own."""
    if md5:
        with path.open("rb") as file:
            found = hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()
        return "" if found == md5 else "it does not have the publisher's checksum"
    if path.suffix == ".gz":
        try:
            with gzip.open(path) as packed:
                while packed.read(1 << 20):
                    pass
        except (EOFError, gzip.BadGzipFile, zlib.error):
            return "it is damaged or cut short"
    return "" if path.stat().st_size else "it is empty"


def _accepted(response: httpx.Response) -> httpx.Response:
    if response.is_success:
        return response
    response.read()
    said = "".join(filter(str.isprintable, " ".join(strip_tags(response.text[:2000]).split())))[:300]
    cause = f"answered {response.status_code} {response.reason_phrase} for {response.url.path}"
    cause += f" (“{said}”)" if said else ""
    if retrying.may_pass(response):
        raise NotNow(cause, response)
    raise Refused(f"{response.url.host} {cause}", f"Check the address in the service's settings, {_BY_HAND}")


def _cause(error: Exception) -> str:
    if isinstance(error, httpx.RequestError):
        return f"could not be reached, or broke off ({str(error) or type(error).__name__})"
    return str(error)
