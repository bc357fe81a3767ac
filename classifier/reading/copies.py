"""Temporary files for what can be read only once, such as an archive's members."""

import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import IO

from classifier.reading.streams import BLOCK


class Copies:
    """They last as long as `stack`. `check` is given the size so far of one and of all, and may refuse."""

    def __init__(self, stack: ExitStack, scratch: Path | None, check: Callable[[int, int], None]) -> None:
        self._stack, self._scratch, self._check = stack, scratch, check
        self.count = self._size = 0

    @cached_property
    def _folder(self) -> Path:
        return Path(self._stack.enter_context(tempfile.TemporaryDirectory(dir=self._scratch)))

    def add(self, file: IO[bytes]) -> Path:
        """Under a name of our own, so that no name in an archive can reach another place."""
        self.count += 1
        with (path := self._folder / str(self.count)).open("wb") as copy:
            while chunk := file.read(BLOCK):
                self._size += copy.write(chunk)
                self._check(copy.tell(), self._size)
        return path
