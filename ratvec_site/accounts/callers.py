"""Who makes a request, as far as the service can tell."""

import hashlib
import json
import secrets
from dataclasses import dataclass

from django.conf import settings
from django.contrib.auth.models import User
from django.http import HttpRequest

from ratvec_site.refusals import SignInRequired


@dataclass(frozen=True)
class Caller:
    user: User | None = None
    visitor: str = ""  # Names a browser without an account.
    address: str = ""

    @classmethod
    def of(cls, request: HttpRequest, *, remember: bool = False) -> "Caller":
        """`remember` gives an anonymous browser a session, so that it can list its jobs later."""
        user = request.user if isinstance(request.user, User) else None
        if remember and not user:
            request.session["visitor"] = request.session.get("visitor") or secrets.token_hex(16)
        return cls(user, request.session.get("visitor", ""), address_of(request))

    @property
    def admitted(self) -> bool:
        """May submit jobs and see the models."""
        return bool(self.user) or not settings.SIGN_IN_REQUIRED

    def admit(self) -> None:
        if not self.admitted:
            raise SignInRequired("This service needs an account. Sign in, or send an API token.")


def address_of(request: HttpRequest) -> str:
    """Only the last forwarded address is the proxy's own word; the client wrote any before it."""
    forwarded = request.headers.get("X-Forwarded-For", "") if settings.BEHIND_PROXY else ""
    return forwarded.rpartition(",")[2].strip() or request.META.get("REMOTE_ADDR", "")


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()
