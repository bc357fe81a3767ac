"""Refusals that have an HTTP status of their own."""

from classifier.errors import InputError


class Refusal(InputError):
    status = 400

    def __init__(self, message: str, retry_after: int | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class SignInRequired(Refusal):
    status = 401


class Forbidden(Refusal):
    status = 403


class WrongState(Refusal):
    status = 409


class LengthRequired(Refusal):
    status = 411


class TooLarge(Refusal):
    status = 413


class KeyReused(Refusal):
    status = 422


class TooMany(Refusal):
    status = 429


class Unavailable(Refusal):
    status = 503


class DiskFull(Refusal):
    status = 507
