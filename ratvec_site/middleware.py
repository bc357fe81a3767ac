"""What holds for every request, whichever view answers it."""

import logging
from collections.abc import Callable
from http import HTTPStatus

from django.conf import settings
from django.core.exceptions import DisallowedHost, RequestDataTooBig, TooManyFilesSent
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse, UnreadablePostError
from django.http.response import HttpResponseBase
from django.template.loader import render_to_string

from classifier.reading.limits import MAX_BYTES
from ratvec_site import storage
from ratvec_site.accounts.callers import Caller
from ratvec_site.refusals import Forbidden, LengthRequired, Refusal, TooLarge, Unavailable
from ratvec_site.storage.folder import require_room

CONTENT_SECURITY_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; font-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
PROBLEM_TYPE = "application/problem+json"
PROBES = ("/healthz", "/readyz", "/metrics")
_PLAIN_FORM = 1_000_000  # Bytes: more than any form has beside its upload.

logger = logging.getLogger(__name__)


def problem(status: int, detail: str, retry_after: int | None = None) -> JsonResponse:
    """The one shape of an error outside the pages: RFC 9457."""
    body = {"type": "about:blank", "title": HTTPStatus(status).phrase, "status": status, "detail": detail}
    response = JsonResponse(body, status=status, content_type=PROBLEM_TYPE)
    if retry_after:
        response["Retry-After"] = retry_after
    if status == HTTPStatus.UNAUTHORIZED:
        response["WWW-Authenticate"] = "Bearer"
    return response


class Guard:
    """Refuses what it can before the body is read, words outages, and keeps answers private."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        if request.path in PROBES:  # Monitors call a machine by its address, and these hold no secret.
            request.META["HTTP_HOST"] = "localhost"
        try:
            _check_origin(request)
        except Refusal as refusal:
            response: HttpResponseBase = _answer(request, refusal)
        else:
            response = self.get_response(request)
        response.setdefault("Content-Security-Policy", CONTENT_SECURITY_POLICY)
        response.setdefault("Cache-Control", "private, no-cache")
        response.setdefault("X-Robots-Tag", "noindex")
        return response

    def process_view(self, request: HttpRequest, *view: object) -> HttpResponse | None:
        try:
            _check_size(request)
            if request.method == "POST" and not _is_api(request):
                request.POST  # noqa: B018 (the CSRF check would read it, where no failure can be worded)
        except Exception as error:
            if response := self.process_exception(request, error):
                return response
            raise
        return None

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        refusal = as_refusal(error)
        return _answer(request, refusal) if refusal else None


def as_refusal(error: Exception) -> Refusal | None:
    """What to tell the user about a failure that is no bug."""
    if isinstance(error, Refusal):
        return error
    if isinstance(error, RequestDataTooBig):
        limit = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        return TooLarge(f"Pasted text may have up to {limit:,} bytes. Send more as a file.")
    if isinstance(error, TooManyFilesSent):
        limit = settings.DATA_UPLOAD_MAX_NUMBER_FILES
        return TooLarge(f"A job may have up to {limit:,} files. Send these in several jobs.")
    if isinstance(error, UnreadablePostError):
        return Refusal("The upload broke off. Send it again.")
    if isinstance(error, OSError):
        logger.error("Storage failed: %s", error)
        return storage.refusal(error)
    if isinstance(error, OperationalError | InterfaceError):
        logger.error("The database failed: %s", error)
        return Unavailable("The service cannot use its database just now. Try again shortly.", retry_after=5)
    return None


def _is_api(request: HttpRequest) -> bool:
    return request.path.startswith("/api/")


def _answer(request: HttpRequest, refusal: Refusal) -> HttpResponse:
    response = problem(refusal.status, str(refusal), refusal.retry_after)
    if not _is_api(request) and request.headers.get("Accept") != "application/json":
        # Rendered without the request, whose user would need the database.
        words = {"problem": response.reason_phrase, "advice": str(refusal)}
        response.content = render_to_string("error.html", words).encode()
        response["Content-Type"] = "text/html; charset=utf-8"
    return response


def _check_origin(request: HttpRequest) -> None:
    try:
        own = f"{request.scheme}://{request.get_host()}"
    except DisallowedHost:
        raise Refusal("The service does not answer to this host name. Set RATVEC_PUBLIC_URL to it.") from None
    changes = request.method not in ("GET", "HEAD", "OPTIONS")
    if changes and request.headers.get("Origin", own) not in (own, *settings.CSRF_TRUSTED_ORIGINS):
        raise Forbidden("A page of another site may not change anything here.")


def _check_size(request: HttpRequest) -> None:
    if "Transfer-Encoding" in request.headers:  # Django would read such a body as empty.
        raise LengthRequired("Send the request with a Content-Length, not in chunks.")
    length = int(request.META.get("CONTENT_LENGTH") or 0)
    if length <= _PLAIN_FORM:
        return
    caller = Caller.of(request)
    if not _is_api(request):  # The API asks for its token before it reads a body.
        caller.admit()
    may_import_models = caller.user and caller.user.is_staff  # An archive may be larger than any job.
    if length > MAX_BYTES + _PLAIN_FORM and not may_import_models:
        raise TooLarge(f"The upload is larger than the limit of {MAX_BYTES:,} bytes. Split it into parts.")
    require_room(settings.FILE_UPLOAD_TEMP_DIR, length)
