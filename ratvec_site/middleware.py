"""What holds for every request, whichever view answers it."""

from collections.abc import Callable
from http import HTTPStatus

from django.conf import settings
from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.backends.db import SessionStore
from django.core.exceptions import DisallowedHost
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.http.response import HttpResponseBase

from classifier.reading.limits import MAX_BYTES

CONTENT_SECURITY_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
PROBLEM_TYPE = "application/problem+json"
PROBES = ("/healthz", "/readyz", "/metrics")
_FORM_OVERHEAD = 1_000_000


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
    """Refuses a request before its body is read, and sets the headers that keep answers private."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        if request.path in PROBES:  # Monitors call a machine by its address, and these hold no secret.
            request.META["HTTP_HOST"] = "localhost"
        response = _refusal(request) or self.get_response(request)
        response.setdefault("Content-Security-Policy", CONTENT_SECURITY_POLICY)
        response.setdefault("Cache-Control", "private, no-cache")
        response.setdefault("X-Robots-Tag", "noindex")
        return response


def _refusal(request: HttpRequest) -> HttpResponse | None:
    try:
        own_origin = f"{request.scheme}://{request.get_host()}"
    except DisallowedHost:
        return problem(400, "The service does not answer to this host name. Set RATVEC_PUBLIC_URL to it.")
    if request.method in ("GET", "HEAD", "OPTIONS"):
        return None
    if request.headers.get("Origin", own_origin) not in (own_origin, *settings.CSRF_TRUSTED_ORIGINS):
        return problem(403, "A page of another site may not change anything here.")
    if "Transfer-Encoding" in request.headers:  # Django would read such a body as empty.
        return problem(411, "Send the request with a Content-Length, not in chunks.")
    length = request.headers.get("Content-Length", "")
    # An administrator's model archive may be larger than any job.
    if length.isdecimal() and int(length) > MAX_BYTES + _FORM_OVERHEAD and not _from_admin(request):
        return problem(413, f"The upload is larger than the limit of {MAX_BYTES:,} bytes. Split the file.")
    return None


def _from_admin(request: HttpRequest) -> bool:
    session = SessionStore(request.COOKIES.get(settings.SESSION_COOKIE_NAME))
    return request.path.startswith("/admin/") and SESSION_KEY in session
