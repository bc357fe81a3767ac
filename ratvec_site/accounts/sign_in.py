"""A sign-in form that slows down guessing."""

from datetime import timedelta
from typing import Any

from django.contrib.auth.forms import AuthenticationForm
from django.core.exceptions import ValidationError
from django.db.models import Q
from django.utils import timezone

from ratvec_site.accounts.callers import address_of, digest
from ratvec_site.accounts.models import SignInAttempt

WINDOW = timedelta(minutes=15)
# One address is stopped long before a name is, so a lone guesser cannot lock its owner out.
MAX_FOR_NAME_AT_ADDRESS = 5
MAX_FOR_ADDRESS = MAX_FOR_NAME = 50


class ThrottledSignInForm(AuthenticationForm):
    throttled = False  # For the view, which then answers 429.

    def clean(self) -> dict[str, Any]:
        assert self.request
        name = SignInAttempt.hashed(self.cleaned_data.get("username", ""))
        address = digest(address_of(self.request))
        # Counted before the password is checked, so that guesses sent together count each other.
        attempt = SignInAttempt.objects.create(name=name, address=address)
        recent = SignInAttempt.objects.filter(_recent())
        own = recent.filter(name=name, address=address)
        if (
            own.count() > MAX_FOR_NAME_AT_ADDRESS
            or recent.filter(address=address).count() > MAX_FOR_ADDRESS
            or recent.filter(name=name).count() > MAX_FOR_NAME
        ):
            attempt.delete()
            self.throttled = True
            raise ValidationError(
                f"Too many failed sign-ins. Try again in {WINDOW.seconds // 60} minutes.", code="throttled"
            )
        cleaned = super().clean()
        if self.get_user():
            own.delete()
        return cleaned


def forget_old_attempts() -> None:
    SignInAttempt.objects.exclude(_recent()).delete()


def _recent() -> Q:
    """Not those far in the future, which were made before the clock was set back."""
    now = timezone.now()
    return Q(at__range=(now - WINDOW, now + WINDOW))
