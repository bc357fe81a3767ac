"""A streaming reader for protein FASTA, as people really save it."""

import re
from collections.abc import Iterable, Iterator
from itertools import accumulate, repeat
from typing import IO, NamedTuple

from classifier.core.records import Record
from classifier.errors import InputError
from classifier.reading import limits, streams, wrong_formats
from classifier.reading.prodigal import with_place
from classifier.reading.residues import clean_residues, looks_like_nucleotides, read_residues

# A header that is indented, quoted by a spreadsheet, or glued by `cat` to a file's unfinished last line.
_DISPLACED_HEADER = re.compile(r'\n(?:[^\S\n]++|([A-Za-z*.-]++|[A-Z*]++ ++))>|\n"(>.*)"[,;\t]*(?=\n)')
_MARK = "\r"  # Where a header begins. No line end is left in that form.
_CONTROLS = dict.fromkeys([*range(32), *range(127, 160)], " ")
_MAX_TITLE_LINES = 50
_SUSPICIOUS_EXPANSION = 20  # Proteomes expand two to five times.
_WIDEST_WRAP = 200
_ENOUGH_TO_JUDGE = 50_000_000  # Characters, after which a file of nucleotides is not read to its end.


class NotProteins(InputError):
    """The file is FASTA, but of nucleotides."""


class Entry(NamedTuple):
    header: str  # Without its mark.
    text: str  # The lines under it.
    line: int  # The header's, from 1.


def read_fasta(file: IO[bytes], sample: str = "", *, surely_proteins: bool = False) -> Iterator[Record]:
    """Yield a record for each entry. InputError can come late, as when the file is cut short."""
    return parse_fasta(read_blocks(file), limits.MAX_RECORDS, sample, surely_proteins=surely_proteins)


def read_blocks(file: IO[bytes]) -> Iterator[str]:
    """A sample's text, within the limits."""
    blocks = streams.read_text(file, limits.MAX_BYTES)
    return _wary_of_bombs(blocks, file) if file.seekable() else blocks


def read_entries(blocks: Iterable[str], line: int = 1) -> Iterator[Entry]:
    """The entries of any FASTA that begins on this line, whatever its sequences are."""
    for first, entries in _entries(blocks, line):
        for entry, number in zip(entries, _line_numbers(first, entries), strict=False):
            header, _, text = entry.partition("\n")
            yield Entry(header, text, number)


def make_record(number: int, header: str, text: str) -> Record:
    """The record that a file would give for this header, without its mark, and the text under it."""
    return with_place(_Parser().tidy(number, header, text))


def with_line(record: Record, line: int) -> Record:
    """A skipped record's note says where to find it."""
    return record._replace(note=f"{record.note} (line {line})") if record.skipped else record


def parse_fasta(
    blocks: Iterable[str], max_records: int, sample: str = "", *, surely_proteins: bool = False
) -> Iterator[Record]:
    parser = _Parser(sample, surely_proteins)
    size = 0
    for line, entries in _entries(blocks):
        size += sum(map(len, entries))
        if parser.count + len(entries) > max_records:
            raise too_many(max_records)
        records = parser.parse(entries, line)
        if size > _ENOUGH_TO_JUDGE:
            parser.refuse_nucleotides()
        yield from records
    parser.refuse_nucleotides()


def _wary_of_bombs(blocks: Iterator[str], file: IO[bytes]) -> Iterator[str]:
    """Once a file expands suspiciously well, look ahead for the limits, which is far quicker than parsing."""
    start, size = file.tell(), 0
    for block in blocks:
        yield block
        size += len(block)
        position = file.tell()
        expands = size > _SUSPICIOUS_EXPANSION * max(position - start, streams.BLOCK)
        if expands or block.count(">", 0, 1000) > 50:  # Or has next to nothing but headers.
            file.seek(start)
            headers = (chunk.count(b"\n>") for chunk in streams.expand(file, limits.MAX_BYTES))
            if any(count > limits.MAX_RECORDS for count in accumulate(headers)):
                raise too_many(limits.MAX_RECORDS)
            file.seek(position)
            break
    yield from blocks


def too_many(max_records: int) -> InputError:
    return InputError(f"The file has more than the limit of {max_records:,} proteins. Split it into parts.")


def _entries(blocks: Iterable[str], line: int = 1) -> Iterator[tuple[int, list[str]]]:
    """Cut the text at its headers. An entry is a header, without its mark, and the lines under it.

    They come in runs, each with the number of its first line.
    """
    unfinished: list[str] = []
    in_preamble = True
    for block in blocks:
        if in_preamble and not any(map(str.strip, unfinished)):
            wrong_formats.refuse_other_than_fasta(block)
        block = "\n" + block
        first, *entries = pieces = block.split(">")
        if not all(map(str.endswith, pieces, repeat("\n"))):
            first, *entries = (
                _DISPLACED_HEADER.sub(_mark_header, block).replace("\n>", "\n" + _MARK).split(_MARK)
            )
        unfinished.append(first[1:])
        if entries:
            finished = "".join(unfinished)
            unfinished = [entries.pop()]
            if in_preamble:
                yield line - 1, _headless(finished, alone=False)
                yield line + finished.count("\n"), entries
            else:
                yield line, [finished, *entries]
            line += finished.count("\n") + block.count("\n", len(first)) - unfinished[0].count("\n")
            in_preamble = False
        elif sum(map(len, unfinished)) > limits.MAX_STRETCH:
            raise streams.too_long_a_stretch("record")
    finished = "".join(unfinished)
    yield (line - 1, _headless(finished, alone=True)) if in_preamble else (line, [finished])


def _line_numbers(first: int, entries: list[str]) -> list[int]:
    """A sequence with no header is given the line above it as one, which may be line 0."""
    return [max(line, 1) for line in accumulate(map(str.count, entries, repeat("\n")), initial=first)]


def _mark_header(match: re.Match[str]) -> str:
    residues, quoted = match.groups("")
    return "\n" + quoted.replace('""', '"') if quoted else f"\n{residues}{_MARK}"


def _headless(text: str, *, alone: bool) -> list[str]:
    """What stands before any header is a title, which is dropped, or one sequence, which is an entry."""
    if alone and not text.strip():
        raise wrong_formats.EmptyInput("The file is empty. Give sequences as FASTA.")
    lines = [line for line in text[: 30 * limits.MAX_RESIDUES].split("\n") if line.strip()[:1] not in "#;"]
    widths = [len(re.findall("[A-Za-z*.-]", line)) for line in lines[:1000]]
    residues = read_residues(text)
    is_protein = residues.sequence or (
        lines and "".join(lines).isalpha() and residues.length > limits.MAX_RESIDUES
    )
    if is_protein and (alone or residues.length >= 25):
        wrapped = len(set(widths[:-1])) == 1 and widths[-1] <= widths[0] <= _WIDEST_WRAP
        if len(widths) > 1 and not wrapped and not looks_like_nucleotides(text):
            raise InputError(
                "The file has lines of uneven length with no header, which may be one protein or several. "
                "Put a line such as '>name' above each protein."
            )
        return ["\n" + text]
    if alone or len(lines) > _MAX_TITLE_LINES:
        start = f" It begins {lines[0].strip()[:40]!r}." if lines else ""
        raise InputError(
            f"The file is not FASTA.{start} Give each protein as a line such as '>name', "
            f"with at least {limits.MIN_RESIDUES} residues on the lines below."
        )
    # A first record that lost its header's mark must not vanish as if it were a title.
    return ["\n" + text] if re.search(r"(?m)^[A-Za-z]{40}", text) else []


class _Parser:
    """Turns entries into records, and keeps the tallies by which the whole file is judged."""

    def __init__(self, sample: str = "", surely_proteins: bool = False) -> None:
        self._sample, self._surely_proteins = sample, surely_proteins
        self.count = 0
        self._without_sequence = 0
        self._nucleotides = 0
        self._untidy_lines = 0

    def parse(self, entries: list[str], line: int) -> list[Record]:
        records: list[Record] = []
        lines: list[int] = []
        for number, entry in enumerate(entries, self.count + 1):
            header, _, text = entry.partition("\n")
            name, _, description = header.partition(" ")
            tidy_header = name and len(header) <= limits.MAX_ID and header.isascii() and header.isprintable()
            if tidy_header and (sequence := clean_residues(text)):
                record = Record(number, name, description.strip(), sequence, len(sequence), "", self._sample)
            else:
                lines = lines or _line_numbers(line, entries)
                record = with_line(self.tidy(number, header, text), lines[len(records)])
            records.append(with_place(record) if "#" in header else record)
        self.count += len(entries)
        return records

    def tidy(self, number: int, header: str, text: str) -> Record:
        sequence, length, notes, untidy_lines = read_residues(text)
        self._untidy_lines += untidy_lines
        if self._untidy_lines > limits.MAX_UNTIDY_LINES:
            raise InputError(
                f"More than the limit of {limits.MAX_UNTIDY_LINES:,} lines stand among numbers, comments or "
                "other text. Give plain FASTA, or split the file into parts."
            )
        if length < limits.MIN_RESIDUES:
            self._without_sequence += 1
            if not length and re.search(r"\s[A-Z]{25}", header):
                notes = ["the sequence seems to be on the header's line, so start a new line after the name"]
        elif looks_like_nucleotides(text):
            self._nucleotides += 1
            notes.append("looks like nucleotides, not a protein")
        name, description = read_header(header, notes)
        name = name or f"sequence_{number}"
        return Record(number, name, description, sequence, length, "; ".join(notes), self._sample)

    def refuse_nucleotides(self) -> None:
        if self._nucleotides > 0.9 * (self.count - self._without_sequence) and not self._surely_proteins:
            raise NotProteins("The file holds nucleotides (DNA or RNA), not proteins.")


def read_header(header: str, notes: list[str]) -> tuple[str, str]:
    if len(header) <= limits.MAX_ID and header.isascii() and header.isprintable() and header[:1].strip():
        name, _, description = header.partition(" ")
        return name, description.strip()
    header = header.lstrip()[: limits.MAX_ID + limits.MAX_DESCRIPTION]
    if not header.isprintable():
        header = header.translate(_CONTROLS)
    name, description, *_ = *header.split(None, 1), "", ""
    if not name:
        notes.append("the record has no id, so one was generated")
    if len(name) > limits.MAX_ID:
        notes.append(f"the id was cut to {limits.MAX_ID} characters")
    if "\ufffd" in name:
        notes.append("the id has bytes that are not UTF-8, so save the file as UTF-8 to keep them")
    return name[: limits.MAX_ID], description[: limits.MAX_DESCRIPTION].strip()
