"""A patient client of the REST API."""

import io
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any, TypeVar

import httpx

from classifier.core.progress import Progress
from classifier.errors import InputError
from ratvec_site.cli.bars import say
from ratvec_site.retrying import NotNow, may_pass, patiently

# Seconds of trying again. An address that never answered is more likely mistyped than restarting.
PATIENCE = 600
FIRST_PATIENCE = 5

Job = dict[str, Any]
T = TypeVar("T")


class ServiceError(OSError):
    """The service, or the job on it, failed."""


class Client:
    def __init__(self, server: str, token: str | None) -> None:
        if token and not (token.isascii() and token.isprintable()):
            raise InputError("The token holds characters that no token has. Copy it again.")
        try:
            address = httpx.URL(server.rstrip("/").removesuffix("/api/v1"))
        except httpx.InvalidURL:
            address = httpx.URL()
        if address.scheme not in ("http", "https") or not address.host:
            raise InputError(
                "--server takes an address such as http://127.0.0.1:8000 or https://ratvec.example.org."
            )
        self.site = str(address.copy_with(userinfo=b""))
        self._patience = FIRST_PATIENCE
        self._http = httpx.Client(
            base_url=f"{address}/api/v1/",
            headers={"Authorization": f"Bearer {token}"} if token else {},
            timeout=httpx.Timeout(PATIENCE, connect=10),  # A large upload is checked before it is answered.
        )

    def close(self) -> None:
        self._http.close()

    def submit(self, file: IO[bytes], name: str, fields: dict[str, Any], progress: Progress) -> Job:
        """Every attempt has the same key, so an answer that gets lost never makes a second job."""
        self._json("GET", "models/")  # A wrong address or token shows now, and not after a long upload.
        headers = {"Idempotency-Key": str(uuid.uuid4())}
        files: Any = {"file": (name, _Upload(file, progress), "application/octet-stream")}
        return self._json("POST", "jobs/", headers=headers, data=fields, files=files)

    def wait(self, job: Job, progress: Progress) -> Job:
        while job["status"] in ("queued", "running"):
            step = "Waiting in the queue" if job["status"] == "queued" else job["stage"] or "Classifying"
            progress(step, job["progress"])
            asked = time.monotonic()
            job = self._json("GET", f"jobs/{job['id']}/", params={"wait": 1})
            if job["status"] in ("queued", "running"):  # A busy service answers early.
                time.sleep(max(0, asked + 1 - time.monotonic()))
        return job

    def cancel(self, job: Job) -> None:
        with suppress(httpx.HTTPError):
            self._http.post(f"jobs/{job['id']}/cancel/", timeout=3)

    def download(self, job: Job, format: str, file: IO[bytes]) -> None:
        def attempt() -> None:
            file.seek(0)
            file.truncate()
            with self._http.stream("GET", f"jobs/{job['id']}/results.{format}") as response:
                self._check(response)
                file.writelines(response.iter_bytes())

        self._retrying(attempt)

    def _json(self, method: str, path: str, **options: Any) -> Any:
        response = self._retrying(lambda: self._check(self._http.request(method, path, **options)))
        try:
            return response.json()
        except ValueError:
            raise InputError(f"{self.site} does not answer as a RatVec service. Check --server.") from None

    def _retrying(self, attempt: Callable[[], T]) -> T:
        told = False

        def tell_once(error: Exception) -> None:
            nonlocal told
            if not told:
                say(f"{self._cause(error)}. Trying again.")
            told = True

        try:
            return patiently(attempt, lambda: self._patience, tell_once)
        except (httpx.RequestError, NotNow) as error:
            raise ServiceError(self._cause(error)) from None

    def _cause(self, error: Exception) -> str:
        return (str(error) if isinstance(error, NotNow) else f"No answer from {self.site}: {error}").rstrip(
            "."
        )

    def _check(self, response: httpx.Response) -> httpx.Response:
        self._patience = PATIENCE
        if response.is_success:
            return response
        response.read()
        try:
            cause = str(response.json()["detail"])
        except (ValueError, KeyError, TypeError):
            cause = f"{self.site} answered {response.status_code} {response.reason_phrase}."
        if may_pass(response):
            raise NotNow(cause, response)
        if response.is_redirect:  # Following it would send the sequences to an address that nobody named.
            raise InputError(f"{self.site} redirects to {response.headers.get('Location')}. Check --server.")
        if response.status_code == 401:
            cause += " Give a token with --token or RATVEC_TOKEN."
        raise InputError(cause) if response.is_client_error else ServiceError(cause.rstrip("."))


class _Upload:
    """A file that reports how far it has been read."""

    def __init__(self, file: IO[bytes], progress: Progress) -> None:
        self._file, self._progress = file, progress
        self._size = max(file.seek(0, io.SEEK_END), 1)
        self.seek, self.tell = file.seek, file.tell

    def read(self, size: int = -1) -> bytes:
        self._progress("Uploading", self.tell() / self._size)
        return self._file.read(size)
