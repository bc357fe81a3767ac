"""The refusal of files that do not settle where their ids or families are."""

import shlex
from collections.abc import Iterable

from classifier.core.references import Choice
from classifier.errors import InputError


class UnclearError(InputError):
    """The message lists the choices as options. A form shows `reason`, and offers `choices` itself."""

    def __init__(self, reason: str, choices: Iterable[Choice] = ()) -> None:
        self.reason, self.choices = reason, tuple(choices)
        super().__init__("\n".join([reason, *map(_as_option, self.choices)]))


def _as_option(choice: Choice) -> str:
    value = f" {shlex.quote(choice.value)}" if choice.value else ""
    return f"  --{choice.option.replace('_', '-')}{value}  gives  {', '.join(choice.samples)}"
