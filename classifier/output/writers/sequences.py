"""Proteins as FASTA."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from classifier.core.records import Record
from classifier.output.writers import Writer

if TYPE_CHECKING:
    from classifier.output.results import Results


class Proteins(Writer):
    def add(self, results: Results) -> bytes:
        return _fasta(record for record in results.records if not record.skipped)


class Unassigned(Writer):
    def add(self, results: Results) -> bytes:
        pairs = zip(results.records, results.table()["status"], strict=True)
        return _fasta(record for record, status in pairs if status == "unassigned")


def _fasta(records: Iterable[Record]) -> bytes:
    return "".join(
        [f">{each.id} {each.description}".rstrip(" ") + f"\n{each.sequence}\n" for each in records]
    ).encode()
