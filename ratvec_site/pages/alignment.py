"""An alignment with a neighbour or a profile's consensus, as HTML, in blocks that wrap to any screen."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import groupby

from Bio.Align import substitution_matrices
from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe

from classifier.core.sequences import AMINO_ACIDS, CODE, UNKNOWN
from classifier.output.predictions import Neighbour, ProfileMatch

BLOCK = 10
SAME, SIMILAR, OTHER = "<b>{}</b>", "<i>{}</i>", "{}"


def aligned(query: str, target: str, match: Neighbour | ProfileMatch) -> tuple[str, str]:
    """The two rows of the alignment, with "-" in the gaps."""
    top, bottom = [], []
    i, j = match.query_start - 1, match.start - 1
    for digits, operation in re.findall(r"(\d+)([MID])", match.cigar):
        count = int(digits)
        in_query, in_target = count * (operation != "D"), count * (operation != "I")
        top.append(query[i : i + in_query].ljust(count, "-"))
        bottom.append(target[j : j + in_target].ljust(count, "-"))
        i, j = i + in_query, j + in_target
    return "".join(top), "".join(bottom)


def render(query: str, target: str, match: Neighbour | ProfileMatch) -> SafeString:
    top, bottom = aligned(query, target, match)
    styles = [_style(a, b) for a, b in zip(top, bottom, strict=True)]
    blocks = zip(_blocks(top, styles, match.query_start), _blocks(bottom, styles, match.start), strict=True)
    return mark_safe(
        "".join(f"<span><small>{i}</small>\n{a}\n{b}\n<small>{j}</small></span>" for (i, a), (j, b) in blocks)
    )


def _blocks(row: str, styles: list[str], position: int) -> Iterator[tuple[int, str]]:
    """Each block's first residue number, and its letters marked up."""
    for start in range(0, len(row), BLOCK):
        letters = row[start : start + BLOCK]
        runs = groupby(zip(styles[start : start + BLOCK], letters, strict=True), key=lambda column: column[0])
        yield (
            position,
            "".join(style.format(_text("".join(letter for _, letter in run))) for style, run in runs),
        )
        position += len(letters) - letters.count("-")


def _text(letters: str) -> str:
    return letters if letters.isalpha() else escape(letters)  # An imported model could hold any bytes.


@cache
def _style(a: str, b: str) -> str:
    """Letters are read as the search reads them, so the colours agree with the identity."""
    i, j = CODE[ord(a) % 256], CODE[ord(b) % 256]
    if UNKNOWN in (i, j):
        return OTHER
    return SAME if i == j else SIMILAR if _blosum62()[AMINO_ACIDS[i]][AMINO_ACIDS[j]] > 0 else OTHER


@cache
def _blosum62() -> substitution_matrices.Array:
    return substitution_matrices.load("BLOSUM62")
