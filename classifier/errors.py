"""Failures whose message is written for the user."""


class InputError(ValueError):
    """The input or the call was refused. The message names the cause and what to do."""


class ModelError(InputError):
    """A model cannot be used."""


class CorruptModelError(ModelError):
    """A model's files are missing or damaged."""


class ModelTooNewError(ModelError):
    """A model was written by a later release."""
