"""Where a command reads from and writes to."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

from classifier.errors import InputError
from ratvec_site.cli.options import COMPRESSIONS


@contextmanager
def open_input(name: str) -> Iterator[IO[bytes]]:
    if name == "-":
        yield sys.stdin.buffer
    else:
        with Path(name).open("rb") as file:
            yield file


def refuse_overwriting(output: str, source: IO[bytes]) -> None:
    path = Path(output)
    if output != "-" and path.is_file() and os.path.samestat(path.stat(), os.fstat(source.fileno())):
        raise InputError(f"{output} is the input, and would be overwritten. Choose another name.")


@contextmanager
def open_query(fasta: str, output: str, format: str) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
    """Both ends of a classification, opened before any work, so that a wrong path shows at once."""
    with open_input(fasta) as source:
        refuse_overwriting(output, source)
        with open_output(output) as target:
            if format == "npz" and target.isatty():
                raise InputError("npz is a binary format. Name a file for it with -o.")
            yield source, target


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
            draft = stack.enter_context(_replacing(path))
            if (compression := path.suffix[1:].lower()) in COMPRESSIONS:
                from xopen import xopen

                draft = stack.enter_context(xopen(draft, "wb", threads=0, format=compression))
            yield draft


@contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    target = path.resolve()  # A link stays a link.
    draft = target.with_name(f".ratvec-{os.urandom(6).hex()}.part")
    try:
        if target.exists():
            target.open("ab").close()  # A write-protected file is not replaced.
        file = draft.open("xb")
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    # A batch system ends a job with SIGTERM, which would leave the draft behind.
    previous = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        with file:
            if target.exists():
                draft.chmod(target.stat().st_mode & 0o777)  # A private file stays private.
            yield file
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
        signal.signal(signal.SIGTERM, previous)
