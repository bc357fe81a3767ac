"""API tokens. They are long and random, so a fast hash protects them."""

import secrets
from datetime import timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from classifier.errors import InputError
from ratvec_site.accounts.callers import digest
from ratvec_site.accounts.models import Token


@transaction.atomic
def create(user: User, name: str) -> tuple[Token, str]:
    """The stored token, and its secret, which can never be shown again."""
    User.objects.select_for_update().get(pk=user.pk)  # A double click sends two requests at once.
    if Token.objects.filter(user=user, name=name).exists():
        raise InputError(f"You already have a token named “{name}”. Revoke it, or choose another name.")
    secret = f"ratvec_{secrets.token_urlsafe(32)}"
    return Token.objects.create(user=user, name=name, digest=digest(secret), hint=secret[-4:]), secret


def revoke(user: User, token_id: int) -> bool:
    return bool(Token.objects.filter(user=user, pk=token_id).delete()[0])


def revoke_all(user: User) -> int:
    return Token.objects.filter(user=user).delete()[0]


def authenticate(secret: str) -> User | None:
    token = Token.objects.select_related("user").filter(digest=digest(secret), user__is_active=True).first()
    if not token:
        return None
    now = timezone.now()
    if not token.used_at or now - token.used_at > timedelta(minutes=5):  # Polling must not write.
        Token.objects.filter(pk=token.pk).update(used_at=now)
    return token.user
