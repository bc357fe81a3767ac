from typing import Any

from django.contrib.auth.models import User
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import BaseAuthentication, SessionAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request

from ratvec_site.accounts import tokens


class BearerAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[User, None] | None:
        scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
        if not scheme:
            return None
        # Anything else is refused, since taking it as anonymous would leave the job open to its link.
        if scheme.lower() != "bearer":
            raise AuthenticationFailed("Send the token as “Authorization: Bearer TOKEN”.")
        if not (user := tokens.authenticate(secret.strip())):
            raise AuthenticationFailed("The token is unknown or revoked.")
        return user, None

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class BrowserAuthentication(SessionAuthentication):
    def authenticate(self, request: Request) -> tuple[User, None] | None:
        """The API's page says if it was shown to an account, so that no job is anonymous by surprise."""
        if not (signed_in := super().authenticate(request)) and request.headers.get("X-Signed-In"):
            raise AuthenticationFailed("Your session has ended. Sign in again, and reload this page.")
        return signed_in


class BearerScheme(OpenApiAuthenticationExtension):
    target_class = BearerAuthentication
    name = "token"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer", "description": "From your Account page."}
