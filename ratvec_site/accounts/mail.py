"""Who gets an email when a job ends."""

from django.conf import settings
from django.contrib.auth.models import User

from classifier.errors import InputError
from ratvec_site.accounts.models import Subscription


def available() -> bool:
    return settings.SENDS_MAIL


def wanted(user: User) -> bool:
    return (
        available()
        and user.is_active
        and bool(user.email)
        and Subscription.objects.filter(user=user).exists()
    )


def want(user: User, mail: bool) -> None:
    if not mail:
        Subscription.objects.filter(user=user).delete()
    elif not available():
        raise InputError("This service sends no email. Its administrator can set that up.")
    elif not user.email:
        raise InputError("Your account has no email address. Ask the administrator to add it.")
    else:
        Subscription.objects.get_or_create(user=user)
