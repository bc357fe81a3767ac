"""One reader for each source of labelled proteins."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from classifier.core.references import Annotations, Family, Label
from classifier.errors import InputError
from classifier.reading import limits, streams
from classifier.reading.fasta import parse_fasta
from classifier.reading.labels import (
    LABEL_COLUMNS,
    NON_MEMBER,
    LabelRow,
    check_fit,
    labels_of_row,
    parse_labels,
    protein_id,
    tidy_text,
)
from classifier.reading.residues import clean_residues, looks_like_nucleotides, read_residues
from classifier.reading.tables import Table

FRAGMENT = "UniProt marks it as a fragment."

_PFAM_HEADER = re.compile(r"\S+ (PF\d{5})\.\d+;([^;\s]+);")
_SCOP_FAMILY = re.compile(r"[a-l](?:\.\d+){3}")
_FAMILY_CODE = re.compile(
    r"(?:(?:PF|IPR|TIGR|PTHR|SSF|COG|KOG|K|GH|GT|cd|OG)\d[\w.:]*+;?)++|[a-l](?:\.\d+){3}|-"
)
_DESCRIPTION = re.compile(
    r"^[#|\[(]|\w=|\]$|^(?:\d+|pep|MULTISPECIES:|RecName:)(?: |$)|\bprotein\b"
    r"|(?i:^(?:hypothetical|putative|probable|predicted|conserved|unnamed|uncharacteri[sz]ed)\b)"
)


class Entry(NamedTuple):
    """A protein as its source gives it."""

    id: str
    sequence: str  # Empty when it cannot be used.
    labels: tuple[Label, ...]
    fault: str = ""
    annotations: Annotations = ()
    non_member: bool = False  # Known to be in none of the families.


def from_fasta(
    blocks: Iterable[str], families: dict[str, Family], report: list[str], *, labelled: bool
) -> Iterator[Entry]:
    """With `labelled`, the family is the header's second word, or its third in Pfam-A.fasta."""
    words = _SecondWords()
    for record in parse_fasta(blocks, limits.MAX_REFERENCE_PROTEINS):
        _, name, description, sequence, length, note = record[:6]
        labels: tuple[Label, ...] = ()
        word = ""
        if labelled and ";" in description and (pfam := _PFAM_HEADER.match(description)):
            families.setdefault(pfam[1], Family(pfam[1], pfam[2]))
            labels = (Label(pfam[1], 1, length),)
        elif labelled and description:
            word = words.take(description)
            labels = (Label(word, 1, length),) if _SCOP_FAMILY.fullmatch(word) else parse_labels(word)
        if "(Fragment" in description and " OS=" in description:
            sequence, note = "", FRAGMENT
        yield Entry(name, sequence, labels, "" if sequence else note, (), word == NON_MEMBER)
    words.judge(report)


class _SecondWords:
    """Tells whether the headers' second words are families, or only how descriptions begin."""

    def __init__(self) -> None:
        self._count = 0
        self._descriptions = 0
        self._continued: Counter[str] = Counter()  # Words that are no known code, and that more words follow.
        self._example = ""

    def take(self, description: str) -> str:
        self._count += 1
        if description.isalnum():
            return description
        if "; " in description:
            description = re.sub(r"; +(?=PF\d)", ";", description)
        word, *rest = description.split(None, 1)
        if (rest or not word.isalnum()) and not _FAMILY_CODE.fullmatch(word):
            described = bool(
                _DESCRIPTION.search(description if word.isalpha() or word[0].isdigit() else word)
            )
            self._descriptions += described
            if rest:
                self._continued[word] += 1
            if rest or described:
                self._example = self._example or description
        return word

    def judge(self, report: list[str]) -> None:
        continued = self._continued.total()
        lone = sum(count == 1 for count in self._continued.values())
        # Families repeat, and there is more than one; the first words of descriptions seldom do both.
        unlike_families = lone > 0.25 * self._count or (
            len(self._continued) == 1 and continued == self._count
        )
        if self._descriptions > 0.1 * self._count or unlike_families:
            raise InputError(
                f"The headers hold descriptions, such as {self._example[:50]!r}, and no families. Give a "
                "table of labels (--labels) with the columns 'id' and 'family', or write the family as "
                "each header's second word: '>P0A7V8 PF00163'."
            )
        if continued:
            report.append(
                f"Only the second word of a header is its family: {self._example[:50]!r} was read as "
                f"{self._example.split()[0][:50]!r}."
            )


def from_table(table: Table, families: dict[str, Family]) -> Iterator[Entry]:
    """UniProt's table, a lab's own with a column of sequences, or the paper's file of sequences alone."""
    rows = table.select("id" if table.has("id") else "name", "sequence", "fragment", *LABEL_COLUMNS)
    count = nucleotides = 0
    for count, (line, (name, text, fragment, *cells)) in enumerate(rows, 1):
        labels = labels_of_row(line, cells, families)
        nucleotides += "L" not in text and looks_like_nucleotides(text)
        is_fragment = fragment.lower() not in ("", "-", "no", "false", "0")
        entry = _entry(protein_id(name) or f"sequence_{count}", text, labels, is_fragment)
        check_fit(LabelRow(line, entry.id, labels), entry.sequence)
        yield entry._replace(non_member=cells[0] == NON_MEMBER)
    if nucleotides > 0.9 * count:
        raise InputError("The column of sequences holds nucleotides, not proteins. Translate them first.")


def from_uniprot_text(blocks: Iterable[str], families: dict[str, Family]) -> Iterator[Entry]:
    """UniProt's flat file. Searching each entry for four fields is many times faster than parsing it."""
    for text in _terminated(blocks):
        annotation, _, sequence = text.rpartition("\nSQ   ")
        accession = re.search(r"\nAC   (\w+)", annotation)
        if not accession:
            raise InputError(f"The entry that begins {text.strip()[:40]!r} lacks its AC or SQ line.")
        pfam = re.findall(r"\nDR   Pfam; (PF\d{5}); ([^;\s]*)", annotation)
        for family, name in pfam:
            families.setdefault(family, Family(family, name))
        labels = parse_labels(";".join(family for family, _ in pfam))
        is_fragment = bool(re.search(r"\nDE   Flags:.*Fragment", annotation))
        yield _entry(accession[1], sequence.partition("\n")[2].replace(" ", ""), labels, is_fragment)


def from_stockholm(blocks: Iterable[str], families: dict[str, Family]) -> Iterator[Entry]:
    """One alignment a family, as in Pfam-A.seed. Each row is a whole domain."""
    for text in _terminated(blocks):
        tags = dict(re.findall(r"\n#=GF +(ID|AC|DE|CL) +(.*)", text)[::-1])
        name, description, clan = (tidy_text(tags.get(tag, "")) for tag in ("ID", "DE", "CL"))
        labels = parse_labels(tags.get("AC", name))
        if not labels:
            raise InputError("An alignment names no family. Add a line such as '#=GF ID kinase' to it.")
        family = labels[0].family
        families.setdefault(family, Family(family, name, description, clan))
        rows: dict[str, list[str]] = {}  # A long alignment may come in several blocks.
        for member, residues in re.findall(r"\n([^#\s]\S*)[ \t]+(\S+)", text):
            rows.setdefault(member, []).append(residues)
        for member, parts in rows.items():
            entry = _entry(protein_id(member), "".join(parts).replace(".", "").replace("-", ""), (), False)
            yield entry._replace(labels=(Label(family, 1, len(entry.sequence)),))


def _terminated(blocks: Iterable[str]) -> Iterator[str]:
    """The stretches that end with a line of "//"."""
    unfinished: list[str] = []
    for block in blocks:
        *finished, rest = re.split(r"\n//[ \t]*(?=\n)", "\n" + block)
        for text in finished:
            yield "".join([*unfinished, text])
            unfinished.clear()
        unfinished.append(rest[:-1])
        if sum(map(len, unfinished)) > 5 * limits.MAX_STRETCH:  # Pfam's widest seed alignments are large.
            raise streams.too_long_a_stretch("record")
    if "".join(unfinished).strip():
        raise InputError("The file is cut short: its last entry does not end with '//'. Download it again.")


def _entry(name: str, text: str, labels: tuple[Label, ...], is_fragment: bool) -> Entry:
    if is_fragment:
        return Entry(name, "", labels, FRAGMENT)
    if sequence := clean_residues(text):
        return Entry(name, sequence, labels)
    sequence, _, notes, _ = read_residues(text)
    return Entry(name, sequence, labels, "" if sequence else notes[0])
