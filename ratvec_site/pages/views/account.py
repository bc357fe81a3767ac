"""Signing in, the password and API tokens."""

from collections.abc import Callable
from functools import wraps
from typing import Any, cast

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.contrib.auth.views import LoginView, PasswordChangeView, redirect_to_login
from django.contrib.messages.views import SuccessMessageMixin
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse, reverse_lazy
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST

from ratvec_site.accounts import tokens
from ratvec_site.accounts.callers import Caller
from ratvec_site.accounts.sign_in import WINDOW, ThrottledSignInForm
from ratvec_site.pages.forms import TokenForm

View = Callable[..., HttpResponse]


def for_the_admitted(view: View) -> View:
    """Sends strangers to sign in, on a service that needs an account."""

    @wraps(view)
    def guarded(request: HttpRequest, **arguments: Any) -> HttpResponse:
        if not Caller.of(request).admitted:
            return redirect_to_login(request.get_full_path())
        return view(request, **arguments)

    return guarded


class SignIn(LoginView):
    form_class = ThrottledSignInForm
    template_name = "account/sign_in.html"

    def form_invalid(self, form: Any) -> HttpResponse:
        response = super().form_invalid(form)
        if form.throttled:
            response.status_code, response["Retry-After"] = 429, WINDOW.seconds
        return response


class ChangePassword(SuccessMessageMixin, PasswordChangeView):
    template_name = "account/password.html"
    success_url = reverse_lazy("account")
    success_message = "Your password is changed."


def admin_sign_in(request: HttpRequest) -> HttpResponse:
    """The admin's own form is not throttled."""
    if (user := Caller.of(request).user) and not user.is_staff:
        raise PermissionDenied
    return redirect_to_login(request.GET.get("next") or reverse("admin:index"))


def nowhere(request: HttpRequest, target: str) -> HttpResponse:
    raise Http404


@login_required
@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def account_page(request: HttpRequest) -> HttpResponse:
    form, secret = TokenForm(request.POST or None), ""
    if form.is_valid():  # The secret goes into this one answer, and into no session or cookie.
        _, secret = tokens.create(cast(User, request.user), form.cleaned_data["name"])
        form = TokenForm()
    context = {"form": form, "secret": secret, "server": request.build_absolute_uri("/").rstrip("/")}
    return render(request, "account/page.html", context)


@login_required
@require_POST
def revoke_token(request: HttpRequest, token_id: int) -> HttpResponse:
    if not tokens.revoke(cast(User, request.user), token_id):
        raise Http404
    messages.success(request, "The token is revoked.")
    return redirect("account")
