"""From a coding sequence to its protein."""

import re
import string
from functools import cache

import numpy as np

from classifier.reading.residues import NOT_LETTERS

BACTERIAL, MYCOPLASMA = 11, 4  # Genetic codes. In the second, TGA is tryptophan.
COMMON_STARTS = "ATG", "GTG", "TTG"

_AS_BASES = bytes.maketrans(
    string.ascii_letters.encode(),
    "".join(
        c if c in "ACGTRYSWKMBDHV" else "T" if c == "U" else "N" for c in 2 * string.ascii_uppercase
    ).encode(),
)
_COMPLEMENT = str.maketrans("ACGTRYKMBDHV", "TGCAYRMKVHDB")
_COMMENT = re.compile(r"(?m)^[ \t]*[#;].*")
_CODON_BITS = 0x1F1F1F  # Of four bytes, the bits that tell three capitals apart.
_STATED_FRAME = re.compile(r"\[frame=([123])\]")  # In NCBI's files of coding sequences.
_NO_START = re.compile(r"\[partial=5'|start_type=Edge")  # NCBI's and Prodigal's.
_SURE_FRAME = 100  # Codons without a stop, which chance gives one time in a hundred.


class GeneticCode:
    """Of bases as `read_bases` gives them."""

    def __init__(self, number: int) -> None:
        from Bio.Data.CodonTable import unambiguous_dna_by_id

        self.number, self.starts = number, frozenset(unambiguous_dna_by_id[number].start_codons)
        self._residues = np.zeros(_CODON_BITS + 1, np.uint8)  # Each is asked of Biopython when first met.

    def translate(self, bases: str, *, has_start: bool = False) -> str:
        """Without the final stop. Any start codon is read as methionine."""
        protein = self._each_codon(bases).removesuffix("*")
        return f"M{protein[1:]}" if has_start and bases[:3] in self.starts else protein

    def ends_in_stop(self, bases: str) -> bool:
        return len(bases) % 3 == 0 and self._each_codon(bases[-3:]) == "*"

    def _each_codon(self, bases: str) -> str:
        """With * for a stop, and X where unknown bases leave it open."""
        codons = np.ndarray(len(bases) // 3, "<u4", f"{bases} ".encode(), strides=(3,)) & _CODON_BITS
        residues = self._residues.take(codons).tobytes()
        if 0 in residues:
            from Bio.Seq import translate

            for codon, place in zip(*np.unique(codons, return_index=True), strict=True):
                if not self._residues[codon]:
                    self._residues[codon] = ord(translate(bases[3 * place : 3 * place + 3], self.number))
            residues = self._residues.take(codons).tobytes()
        return residues.decode()


genetic_code = cache(GeneticCode)


def read_bases(text: str) -> str:
    """In capitals, with T for U, and without comments, gaps, spaces and numbers."""
    if "#" in text or ";" in text:
        text = _COMMENT.sub("", text)
    return text.encode().translate(_AS_BASES, NOT_LETTERS).decode()


def reverse_complement(bases: str) -> str:
    return bases.translate(_COMPLEMENT)[::-1]


def translate_gene(header: str, text: str, code: int = BACTERIAL) -> tuple[str, str]:
    """The protein of a FASTA entry, with * for an inner stop, and a note. It is empty if there is none."""
    bases, table = read_bases(text), genetic_code(code)
    stated = _STATED_FRAME.search(header)
    frame = int(stated[1]) - 1 if stated else 0
    # A fragment can begin with a rare start codon by chance.
    begins = bases[:3] in COMMON_STARTS or table.ends_in_stop(bases)
    protein = table.translate(bases[frame:], has_start=begins and not frame and not _NO_START.search(header))
    if not (stops := protein.rstrip("*").count("*")):
        return protein, ""
    # A whole gene with one stop in it has a selenocysteine or a mutation, and its frame is not in doubt.
    if stops == 1 and (stated or (bases[:3] in table.starts and table.ends_in_stop(bases))):
        return protein, ""
    others = {start: table.translate(bases[start:]) for start in range(3)}
    open_frames = [start for start, other in others.items() if "*" not in other]
    if len(open_frames) == 1 and len(bases) >= 3 * _SURE_FRAME:
        return others[open_frames[0]], f"translated from base {open_frames[0] + 1}, the only open frame"
    return "", f"not a coding sequence: it has {stops} inner stop{'s' * (stops > 1)} in genetic code {code}"
