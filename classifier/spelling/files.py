"""Word lists, frequencies and corrections, as files."""

import re
from collections.abc import Iterator
from itertools import chain, pairwise
from typing import IO

from classifier.errors import InputError
from classifier.reading import limits, streams

MAX_LINE = 1000
MAX_WORDS = 5_000_000

_COUNTED = re.compile(r"(.*\S)\s+([0-9]{1,18}(?:\.[0-9]+)?)")


def read_queries(file: IO[bytes]) -> Iterator[str]:
    """The first cell of every line, blank ones too, so that answers stand line for line beside them."""
    return (line.split("\t")[0].strip() for line in _lines(file, "the input"))


def read_words(file: IO[bytes]) -> list[str]:
    words = [line for _, line in _entries(file, "the word list")]
    if any("\t" in word for word in words) or (words and all(map(_COUNTED.fullmatch, words))):
        raise InputError("The word list has several columns. Give one word a line, and nothing else.")
    return words


def read_frequencies(file: IO[bytes]) -> dict[str, float]:
    counts: dict[str, float] = {}
    for number, line in _entries(file, "the frequencies"):
        if not (match := _COUNTED.fullmatch(line)):
            raise InputError(f"Line {number} of the frequencies is not a word and its count: {line[:50]!r}.")
        counts[match[1]] = counts.get(match[1], 0) + float(match[2])
    return counts


def read_corrections(file: IO[bytes]) -> list[tuple[str, str]]:
    """A pair for each of a line's alternatives, which `;` divides."""
    pairs = []
    for number, line in _entries(file, "the corrections"):
        wrong, *rest = line.split("\t")
        if not rest:
            raise InputError(f"Line {number} of the corrections is not wrong<TAB>right: {line[:50]!r}.")
        pairs += [(wrong.strip(), right.strip()) for right in rest[0].strip('"').split(";")]
    return pairs


def _entries(file: IO[bytes], name: str) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(_lines(file, name), 1):
        if number > MAX_WORDS:
            raise InputError(f"There are more than the limit of {MAX_WORDS:,} lines in {name}.")
        if line.strip():
            yield number, line.strip()


def _lines(file: IO[bytes], name: str) -> Iterator[str]:
    lines = (line for block in streams.read_text(file, limits.MAX_BYTES) for line in block.split("\n")[:-1])
    for number, (line, following) in enumerate(pairwise(chain(lines, ["\n"])), 1):
        if "\ufffd" in line:
            raise InputError(f"Line {number} of {name} is not UTF-8. Save the file as UTF-8.")
        if len(line) > MAX_LINE:
            raise InputError(f"Line {number} of {name} is past the limit of {MAX_LINE:,} characters.")
        if line or following != "\n":  # Nothing stands after the last line's end.
            yield line
