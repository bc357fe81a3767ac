"""Failures whose message is written for the user."""


class InputError(ValueError):
    """The input or the call was refused. The message names the cause and what to do."""


class ModelError(InputError):
    """A model cannot be used."""


class CorruptModelError(ModelError):
    """A model's files are missing or damaged."""


class OutdatedModelError(ModelError):
    """A model was written by an earlier release, and has not been rebuilt yet."""


class TooNewError(InputError):
    """Stored data was written by a later release."""


class ModelTooNewError(ModelError, TooNewError):
    """A model was written by a later release."""


def check_version(what: str, found: int, newest: int, error: type[TooNewError] = TooNewError) -> None:
    if found > newest:
        raise error(
            f"{what} has format {found}, and this release reads up to format {newest}. "
            "Upgrade RatVec Service."
        )
