"""Every failure of the API, as a problem document."""

import logging
from typing import Any

from django.core.exceptions import SuspiciousOperation
from django.http import Http404, HttpRequest, HttpResponse
from django.views.decorators.csrf import csrf_exempt
from rest_framework.exceptions import APIException, UnsupportedMediaType, ValidationError

from classifier.errors import InputError
from ratvec_site.middleware import as_refusal, problem

logger = logging.getLogger(__name__)


def handle(error: Exception, context: dict[str, Any]) -> HttpResponse:
    if refusal := as_refusal(error):
        return problem(refusal.status, str(refusal), refusal.retry_after)
    if isinstance(error, InputError):
        return problem(422, str(error))
    if isinstance(error, Http404):
        return problem(404, str(error))
    if isinstance(error, ValidationError) and isinstance(error.detail, dict):
        causes = (f"{field}: {_words(messages)}" for field, messages in error.detail.items())
        return problem(400, " ".join(causes).removeprefix("non_field_errors: "))
    if isinstance(error, UnsupportedMediaType):
        return problem(
            415, "Send a form with the field `file` (curl -F file=@proteins.fasta) or `sequences`."
        )
    if isinstance(error, APIException):
        return problem(error.status_code, str(error.detail))
    if isinstance(error, SuspiciousOperation | RecursionError):
        return problem(400, "The request has too many fields.")
    logger.error("The API failed.", exc_info=error)
    return problem(500, "The service failed. Its log says why.")


def _words(messages: Any) -> str:
    """A field that is a list has messages for each of its items."""
    return " ".join(map(_words, messages.values()) if isinstance(messages, dict) else map(str, messages))


@csrf_exempt
def no_such_address(request: HttpRequest) -> HttpResponse:
    return problem(404, "There is nothing at this address. Most end with a slash; see /api/v1/docs/.")
