"""The `ratvec` command. Its modules import heavy things only inside `run`, so that it starts at once."""

import argparse
import errno
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from classifier import __version__
from classifier.errors import InputError
from ratvec_site.cli.bars import abandon, say
from ratvec_site.cli.signals import stopping_cleanly

_MODULES = ("classify", "build", "evaluate", "submit", "service", "models", "spelling")
_REFUSED, _FAILED, _SIGNALLED, _INTERRUPTED = 2, 1, 128, 130
_WRONG_PATH = FileNotFoundError, FileExistsError, PermissionError, IsADirectoryError, NotADirectoryError


def main(argv: Sequence[str] | None = None) -> int:
    if sys.stderr is None:  # Closed with `2>&-`. No file of ours must get its number.
        abandon(2)
        sys.stderr = os.fdopen(2, "w")
    status = _run(_parser().parse_args(argv))
    if argv is None and status > _SIGNALLED:
        os._exit(status)  # All is tidied, and Python would wait for threads in the middle of a long step.
    return status


def _run(args: argparse.Namespace) -> int:
    try:
        with stopping_cleanly():
            status = args.run(args) or 0
        sys.stdout.flush()
        return status
    except InputError as error:
        return _fail(str(error), _REFUSED)
    except BrokenPipeError:  # The reader, such as `head`, has seen enough.
        abandon(sys.stdout.fileno())
        return _FAILED
    except OSError as error:
        message = f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror or error}."
        refused = isinstance(error, _WRONG_PATH) or error.errno in (errno.EROFS, errno.ENAMETOOLONG)
        return _fail(message, _REFUSED if refused else _FAILED)
    except MemoryError:
        return _fail("Out of memory.", _FAILED)
    except KeyboardInterrupt:
        return _INTERRUPTED
    except SystemExit as stop:
        if not isinstance(stop.code, int):
            raise
        return stop.code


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
