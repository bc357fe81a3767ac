"""Finds the proteins that a table's id means, also where one side has only a part of the other's id."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from classifier.reading.references.entries import Entry

_VERSION = re.compile(r"\.\d+$")
_PREFIXED = re.compile(r"(?:sp|tr|gb|ref|emb|dbj|lcl)\|([^|]+)")


class Ids:
    def __init__(self, entries: Sequence[Entry]) -> None:
        self._entries = entries
        self._whole: dict[str, list[int]] = {}
        for number, entry in enumerate(entries):
            self._whole.setdefault(entry.id, []).append(number)
            if entry.alias and entry.alias != entry.id:
                self._whole.setdefault(entry.alias, []).append(number)

    def find(self, name: str) -> Sequence[int]:
        """Their places among the entries."""
        if found := self._whole.get(name) or self._parts.get(name):
            return found
        if prefixed := _PREFIXED.match(name):
            name = prefixed[1]
        return self._whole.get(name) or self._whole.get(_VERSION.sub("", name)) or ()

    @cached_property
    def _parts(self) -> dict[str, list[int]]:
        """Those that stand for one sequence. "gb", or a gene that has several isoforms, does not."""
        parts: dict[str, list[int]] = {}
        for number, entry in enumerate(self._entries):
            if not (name := entry.alias or entry.id).isalnum():
                for part in set(_parts_of(name)):
                    owners = parts.setdefault(part, [number])
                    if owners and owners[0] != number:
                        same = self._entries[owners[0]].sequence == entry.sequence
                        owners[:] = [*owners, number] if same else []
        return parts


def _parts_of(name: str) -> Iterator[str]:
    yield re.sub(r"[:,()]", "_", name)  # As OrthoFinder writes it.
    for part in filter(None, name.split("|")):
        yield part
        yield _VERSION.sub("", part)
