"""What many views have in common: who is let in, and what becomes of a form whose session has ended."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import messages
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_http_methods

from ratvec_site.accounts.callers import Caller

View = Callable[..., HttpResponse]


def for_the_admitted(view: View) -> View:
    """Sends strangers to sign in, on a service that needs an account."""

    @wraps(view)
    def guarded(request: HttpRequest, **arguments: Any) -> HttpResponse:
        if not Caller.of(request).admitted:
            return redirect_to_login(request.get_full_path())
        return view(request, **arguments)

    return guarded


def session_has_ended(request: HttpRequest) -> bool:
    """Whether the form was shown to a user who is no longer signed in. See parts/sender.html."""
    return request.POST.get("sender", "") not in ("", str(request.user.pk))


def button_of(page: str, *kept: str) -> Callable[[View], View]:
    """For the address behind a button. Every other way of reaching it leads back to the button's page."""

    def decorate(view: View) -> View:
        @require_http_methods(["GET", "HEAD", "POST"])
        @wraps(view)
        def pressed(request: HttpRequest, **arguments: Any) -> HttpResponse:
            origin = reverse(page, args=[arguments[name] for name in kept])
            if request.method != "POST":
                return redirect(origin)
            if session_has_ended(request):
                messages.warning(
                    request, "You were signed out, so nothing was changed. Sign in, and try again."
                )
                return redirect_to_login(origin)
            return view(request, **arguments)

        return pressed

    return decorate
