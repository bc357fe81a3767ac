"""Where a command reads from and writes to."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING

from classifier.core.drafts import replacing
from classifier.errors import InputError

if TYPE_CHECKING:
    from classifier.reading.samples import Sample
    from classifier.reading.unpacking import Input

COMPRESSIONS = "gz", "bz2", "xz", "zst"


@contextmanager
def open_input(name: str) -> Iterator[IO[bytes]]:
    if name == "-":
        yield sys.stdin.buffer
    else:
        with Path(name).open("rb") as file:
            yield file


def refuse_overwriting(output: str, source: IO[bytes]) -> None:
    if output != "-" and Path(output).is_file():
        _refuse_same(output, os.fstat(source.fileno()))


def query_inputs(names: list[str]) -> list[Input]:
    if names.count("-") > 1:
        raise InputError("Standard input (-) can be given only once.")
    return [("-", sys.stdin.buffer) if name == "-" else Path(name) for name in names]


def protect_inputs(outputs: list[str], names: list[str], samples: list[Sample]) -> None:
    """An earlier result in a folder of inputs is no sample, and may be replaced."""
    paths = {
        *names,
        *(str(each) for sample in samples if sample.kind for each in (sample.path, *sample.path.parents)),
    }
    for output in (each for each in outputs if each != "-" and Path(each).is_file()):
        for path in paths:
            with suppress(OSError):  # A file in an archive has no path of its own.
                source = os.fstat(sys.stdin.fileno()) if path == "-" else Path(path).stat()
                _refuse_same(output, source)


def _refuse_same(output: str, source: os.stat_result) -> None:
    if os.path.samestat(Path(output).stat(), source):
        raise InputError(f"{output} is the input, and would be overwritten. Choose another name.")


@contextmanager
def open_output(name: str) -> Iterator[IO[bytes]]:
    """A file appears whole or not at all, compressed if its name says so. A pipe or device is just opened."""
    path = Path(name)
    if name == "-":
        # Its own buffer, so that what a full disk refused is not tried again at exit.
        with os.fdopen(os.dup(sys.stdout.fileno()), "wb") as file:
            yield file
    elif (path.exists() and not path.is_file()) or name.startswith(("/dev/std", "/dev/fd/", "/proc/")):
        with path.open("ab") as file:
            yield file
    elif name.endswith("/"):
        raise InputError(f"{name} names a folder. Give the name of a file.")
    else:
        with ExitStack() as stack:
            draft = stack.enter_context(replacing(path))
            if (compression := path.suffix[1:].lower()) in COMPRESSIONS:
                from xopen import xopen

                draft = stack.enter_context(xopen(draft, "wb", threads=0, format=compression))
            yield draft
