"""Files that appear whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    target = path.resolve()  # A link stays a link.
    draft = target.with_name(f".ratvec-{os.urandom(6).hex()}.part")
    try:
        try:
            if target.exists():
                target.open("ab").close()  # A write-protected file is not replaced.
            file = draft.open("xb")
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(path)) from None
        with file:
            if target.exists():
                draft.chmod(target.stat().st_mode & 0o777)  # A private file stays private.
            yield file
        draft.replace(target)
    finally:
        if os.path.lexists(draft):
            draft.unlink()
