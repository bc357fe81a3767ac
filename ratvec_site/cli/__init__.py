"""The `ratvec` command. Its modules import heavy things only inside `run`, so that it starts at once."""

import argparse
import errno
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from classifier import __version__
from classifier.errors import InputError
from ratvec_site.cli.bars import say

_MODULES = ("classify", "build", "evaluate", "submit", "service", "models", "spelling")
_REFUSED, _FAILED, _INTERRUPTED = 2, 1, 130
_WRONG_PATH = FileNotFoundError, FileExistsError, PermissionError, IsADirectoryError, NotADirectoryError


def main(argv: Sequence[str] | None = None) -> int:
    args = _parser().parse_args(argv)
    try:
        status = args.run(args) or 0
        sys.stdout.flush()
        return status
    except InputError as error:
        return _fail(str(error), _REFUSED)
    except BrokenPipeError:  # The reader, such as `head`, has seen enough.
        _abandon_stdout()
        return _FAILED
    except OSError as error:
        message = f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror or error}."
        refused = isinstance(error, _WRONG_PATH) or error.errno in (errno.EROFS, errno.ENAMETOOLONG)
        return _fail(message, _REFUSED if refused else _FAILED)
    except MemoryError:
        return _fail("Out of memory.", _FAILED)
    except KeyboardInterrupt:
        return _INTERRUPTED


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="ratvec",
        description="Classify proteins into families, with labelled neighbours as evidence.",
        epilog="Exit status: 0 done, 2 the input or the call was refused, 1 anything else.",
    )
    parser.add_argument("--version", action="version", version=f"ratvec {__version__}")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in _MODULES:
        import_module(f"{__name__}.{name}").register(subparsers)
    return parser


def _fail(message: str, status: int) -> int:
    say(f"ratvec: {message}")
    return status


def _abandon_stdout() -> None:
    """Python would flush it once more at exit, and complain."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
