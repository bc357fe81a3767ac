"""From the text under a header to residues, with a note on what was tidied or is wrong."""

import re
import string
from typing import NamedTuple

from classifier.reading import limits

_LETTERS = string.ascii_letters.encode()
NOT_LETTERS = bytes(set(range(256)) - set(_LETTERS))
_KNOWN_RESIDUES = bytes(code if code in b"ABCDEFGHIJKLMNOPQRSTUVWYZ" else 0 for code in range(256))
_L, _E = b"LE"
_GAPS = "-.~\u2013\u2014"  # Word processors turn hyphens into dashes.
_COMMENT_MARKS = ("#", ";")
_LONGEST_WORD = 20
_LINE_WIDTH = 100  # A longer line costs, and counts, as several.

_NUMBER = re.compile(r"^\d+|(?<!\S)\d+(?!\S)")
_FOREIGN = re.compile(rf"[^A-Za-z*?\s{re.escape(_GAPS)}]")
_MARKUP = re.compile(r"<[A-Za-z/!?]|>\S|[\x00-\x08\ufffd]")
_THREE_LETTER_CODES = re.compile(
    r"(?i)(?:(?:Ala|Arg|Asn|Asp|Cys|Gln|Glu|Gly|His|Ile|Leu|Lys|Met|Phe|Pro|Ser|Thr|Trp|Tyr|Val)[\s\d-]*){8}"
)


class Residues(NamedTuple):
    sequence: str  # Empty when there is no usable protein.
    length: int
    notes: list[str]
    untidy_lines: int = 0  # How many had to be read one by one.


def clean_residues(text: str) -> str:
    """A shortcut for nearly every record: its sequence, or nothing if `read_residues` must take a look."""
    letters = text.encode().replace(b"\n", b"").removesuffix(b"*").translate(_KNOWN_RESIDUES)
    if not limits.MIN_RESIDUES <= len(letters) <= limits.MAX_RESIDUES or 0 in letters:
        return ""
    return letters.decode() if _L in letters and _E in letters else ""  # No base is written L or E.


def read_residues(text: str) -> Residues:
    length = count_letters(text)
    if length > 2 * limits.MAX_RESIDUES or len(text) > 30 * limits.MAX_RESIDUES:
        return Residues("", length, [_too_long()])
    notes: list[str] = []
    untidy_lines = 0
    try:
        if _THREE_LETTER_CODES.match(text.lstrip()):
            raise _Unusable("written in three-letter codes instead of one letter a residue")
        if _is_plain(text):
            sequence = "".join(text.split())
        else:
            untidy_lines = max(text.count("\n") + 1, len(text) // _LINE_WIDTH)
            sequence = _join_lines(text, notes)
        sequence = _letters(sequence, notes)
        length = len(sequence)
        _check_length(sequence)
    except _Unusable as reason:
        return Residues("", length, [str(reason)], untidy_lines)
    return Residues(sequence, length, notes, untidy_lines)


def count_letters(text: str) -> int:
    return len(text.encode().translate(None, NOT_LETTERS))


def looks_like_nucleotides(text: str) -> bool:
    """Whether nine letters in ten are bases. In a protein it is about one in four."""
    letters = text.encode().translate(None, NOT_LETTERS + b"Xx")
    return 10 * len(letters.translate(None, b"ACGTUNacgtun")) < len(letters)


class _Unusable(Exception):
    """The message is the record's note."""


def _is_plain(text: str) -> bool:
    """Whether no line can be anything but sequence."""
    data = text.strip().encode().replace(b" \n", b"\n").replace(b"\t\n", b"\n")
    if data.translate(None, _LETTERS + b"\n*-."):
        return False
    return data.isupper() or not (b"\n\n" in data or data.rpartition(b"\n")[2].istitle())


def _join_lines(text: str, notes: list[str]) -> str:
    """Drop comments and position numbers. Other text may follow the sequence, but not interrupt it."""
    parts: list[str] = []
    stray = ""
    set_apart = True
    spaced = False
    for line in text.split("\n"):
        line = line.strip().rstrip(",;").strip('"')  # As a spreadsheet saves a column of lines.
        if not line or line.startswith(_COMMENT_MARKS) or line == "//":
            set_apart = True
            continue
        bare, numbers = _NUMBER.subn("", line)
        words = bare.split()
        is_title = len(bare) > 3 and bare.istitle() and "".join(parts[-2:]).isupper()
        if _FOREIGN.search(bare) or _is_prose(words, set_apart or is_title):
            stray = stray or line
            # Markup tells of a broken download, and a long word of a damaged line of residues.
            if _MARKUP.search(line) or (not set_apart and _is_damaged_sequence(words)):
                raise _foreign_text(line)
        elif stray and words:
            raise _foreign_text(stray)
        else:
            parts += words
            spaced = spaced or numbers > 0 or len(words) > 1
            set_apart = False
    if stray and not parts:
        raise _foreign_text(stray)
    if stray:
        notes.append(f"text after the sequence was ignored: {_quote(stray)}")
    if spaced:
        notes.append("spaces or position numbers were removed")
    return "".join(parts)


def _is_prose(words: list[str], set_apart: bool) -> bool:
    """Tell words from residues, which come in long runs, in even blocks or in capitals."""
    if not words or max(map(len, words)) >= _LONGEST_WORD:
        return False
    if len(words) == 1:
        return set_apart and words[0].istitle() and len(words[0]) > 2
    letters = "".join(words)
    widths = {len(word) for word in words[:-1]}
    in_blocks = widths in ({1}, {10}) or (widths == {5} and letters.isupper())
    if in_blocks and len(words[-1]) <= len(words[0]) + 1 and not letters[:10].istitle():
        return False
    return set_apart or not letters.isupper()


def _is_damaged_sequence(words: list[str]) -> bool:
    letters = "".join(words).encode().translate(None, NOT_LETTERS)
    return letters.isupper() or (letters.islower() and not _is_prose(words, False))


def _foreign_text(line: str) -> _Unusable:
    foreign = _FOREIGN.search(_NUMBER.sub("", line))
    character = f" ({foreign[0]!r} is not a residue)" if foreign else ""
    return _Unusable(f"the sequence holds other text{character}: {_quote(line)}")


def _quote(line: str) -> str:
    return repr(line if len(line) <= 44 else f"{line[:41]}...")


def _letters(sequence: str, notes: list[str]) -> str:
    sequence = sequence.upper().removesuffix(".")  # Some gene callers write the stop as a dot.
    with_gaps = len(sequence)
    for gap in _GAPS:
        sequence = sequence.replace(gap, "")
    if len(sequence) < with_gaps:
        notes.append("alignment gaps were removed")
    sequence = sequence.rstrip("*")
    for mark, name in (("*", "an inner stop (*)"), ("?", "a question mark")):
        if mark in sequence:
            notes.append(f"{name} was read as an unknown residue")
            sequence = sequence.replace(mark, "X")
    return sequence


def _check_length(sequence: str) -> None:
    if not sequence:
        raise _Unusable("no sequence follows the header")
    if len(sequence) > limits.MAX_RESIDUES:
        raise _Unusable(_too_long())
    if len(sequence) < limits.MIN_RESIDUES:
        raise _Unusable(f"too short: a protein needs at least {limits.MIN_RESIDUES} residues")
    if len(sequence) - sequence.count("X") < limits.MIN_RESIDUES:
        raise _Unusable(f"nearly all unknown (X): fewer than {limits.MIN_RESIDUES} residues are known")


def _too_long() -> str:
    return f"too long: the limit is {limits.MAX_RESIDUES:,} residues"
