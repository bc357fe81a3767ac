"""The refusal of files that do not settle where their ids or families are."""

import shlex
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from classifier.core.references import Choice
from classifier.errors import InputError


class UnclearError(InputError):
    """The message lists the choices as options. A form shows `reason`, and offers `choices` itself."""

    def __init__(self, reason: str, choices: Iterable[Choice] = ()) -> None:
        self.reason, self.choices = reason, tuple(choices)
        options = list(map(_as_option, self.choices))
        super().__init__("\n".join([f"{reason} Choose with:", *options]) if options else reason)


def _as_option(choice: Choice) -> str:
    value = f" {shlex.quote(choice.value)}" if choice.value else ""
    return f"  --{choice.option.replace('_', '-')}{value}  gives: {', '.join(choice.samples)}"


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Refusals begin with the file or sheet that they are about."""
    try:
        yield
    except UnclearError as error:
        raise UnclearError(f"{name}: {error.reason}", error.choices) from None
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def samples(values: Iterable[str], most: int = 3) -> tuple[str, ...]:
    """The first few that differ."""
    found: dict[str, None] = {}
    for value in filter(None, values):
        found[value if len(value) <= 70 else f"{value[:67]}..."] = None
        if len(found) == most:
            break
    return tuple(found)


def examples(values: Iterable[str]) -> str:
    first = samples(values, 4)
    return ", ".join(first[:3] + ("...",) * (len(first) > 3))


def note(report: list[str], what: str, cases: list[str]) -> None:
    if cases:
        report.append(f"{what}: {len(cases):,} ({examples(cases) or 'no id'}).")
