"""Signing in, the password, usage, email and API tokens."""

from typing import Any, cast

from django.contrib import messages
from django.contrib.auth import logout
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.contrib.auth.views import LoginView, PasswordChangeView, redirect_to_login
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse, reverse_lazy
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from classifier.errors import InputError
from ratvec_site.accounts import mail, tokens
from ratvec_site.accounts.callers import Caller
from ratvec_site.accounts.sign_in import WINDOW, ThrottledSignInForm
from ratvec_site.jobs import quotas
from ratvec_site.pages.forms import PasswordForm, TokenForm
from ratvec_site.pages.views.guards import button_of


class SignIn(LoginView):
    form_class = ThrottledSignInForm
    template_name = "account/sign_in.html"

    def form_invalid(self, form: Any) -> HttpResponse:
        response = super().form_invalid(form)
        if form.throttled:
            response.status_code, response["Retry-After"] = 429, WINDOW.seconds
        return response


class ChangePassword(PasswordChangeView):
    form_class = PasswordForm
    template_name = "account/password.html"
    success_url = reverse_lazy("account")

    def form_valid(self, form: Any) -> HttpResponse:
        response, outcome = super().form_valid(form), "Your password is changed."
        if form.cleaned_data.get("revoke"):
            tokens.revoke_all(form.user)
            outcome += " Your API tokens are revoked."
        elif "revoke" in form.fields:
            outcome += " Your API tokens still work: revoke any that you no longer trust."
        messages.success(self.request, outcome)
        return response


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
    user, form, secret = cast(User, request.user), TokenForm(request.POST or None), ""
    if form.is_valid():
        try:  # The secret goes into this one answer, and into no session or cookie.
            _, secret = tokens.create(user, form.cleaned_data["name"])
            form = TokenForm()
        except InputError as refusal:
            form.add_error("name", str(refusal))
    context = {
        "form": form,
        "secret": secret,
        "server": request.build_absolute_uri("/").rstrip("/"),
        "usage": quotas.usage(Caller.of(request)),
        "mail": mail.available() and {"wanted": mail.wanted(user)},
    }
    return render(request, "account/page.html", context)


@button_of("account")
@login_required
def choose_email(request: HttpRequest) -> HttpResponse:
    wanted = "wanted" in request.POST
    try:
        mail.want(cast(User, request.user), wanted)
        messages.success(request, f"You will get {'an' if wanted else 'no'} email when a job ends.")
    except InputError as refusal:
        messages.warning(request, str(refusal))
    return redirect("account")


@button_of("account")
@login_required
def revoke_token(request: HttpRequest, token_id: int) -> HttpResponse:
    if tokens.revoke(cast(User, request.user), token_id):
        messages.success(request, "The token is revoked.")
    else:
        messages.warning(request, "You have no such token. It may be revoked already.")
    return redirect("account")


@button_of("account")
def sign_out(request: HttpRequest) -> HttpResponse:
    logout(request)
    return redirect("submit")
