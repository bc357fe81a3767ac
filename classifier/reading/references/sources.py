"""The sources other than FASTA that hold both proteins and their families."""

import re
from collections.abc import Iterable, Iterator

from classifier.core.references import Annotations, Choice, Family, Label, Reference
from classifier.errors import InputError
from classifier.reading import limits, streams
from classifier.reading.choices import UnclearError
from classifier.reading.labels import parse_labels, protein_id, tidy_text
from classifier.reading.references import names
from classifier.reading.references.annotations import annotations
from classifier.reading.references.entries import FRAGMENT, NO_ID, Entry, Fields, check_fit, make_entry
from classifier.reading.references.tables import Table
from classifier.reading.residues import looks_like_nucleotides

_EVIDENCE = re.compile(r" ?\{ECO:[^}]*\}?")


def from_table(table: Table, id_place: int | None, fields: Fields) -> Iterator[Entry]:
    """UniProt's table, a lab's own with a column of sequences, or the paper's file of sequences alone."""
    [sequence, *_], fragment = names.places(table.header, "sequence"), names.place(table.header, "fragment")
    count = nucleotides = 0
    for count, (line, cells) in enumerate(table.rows, 1):
        try:
            labels, notes, non_member = fields.read(cells)
            name, text = "" if id_place is None else protein_id(cells[id_place]), cells[sequence]
            entry = make_entry(name or f"sequence_{count}", text, labels, notes)
            check_fit(labels, entry)
        except InputError as error:
            raise InputError(f"Line {line}: {error}") from None
        nucleotides += "L" not in text and looks_like_nucleotides(text)
        if fragment is not None and cells[fragment].lower() not in ("", "-", "no", "false", "0"):
            entry = entry._replace(sequence="", fault=FRAGMENT)
        if len(table.header) == 1:
            entry = entry._replace(alias=NO_ID)
        yield entry._replace(non_member=True) if non_member else entry
    if nucleotides > 0.9 * count:
        raise InputError("The column of sequences holds nucleotides, not proteins. Translate them first.")


def from_uniprot_text(blocks: Iterable[str], found: Reference) -> Iterator[Entry]:
    """UniProt's flat file. Searching each entry for a few fields is many times faster than parsing it."""
    for text in _terminated(blocks):
        annotation, _, sequence = text.rpartition("\nSQ   ")
        accession = re.search(r"\nAC   (\w+)", annotation)
        if not accession:
            raise InputError(f"The entry that begins {text.strip()[:40]!r} lacks its AC or SQ line.")
        head, links = annotation.partition("\nOC   ")[0], annotation[annotation.find("\nDR   ") :]
        if re.search(r"\nDE   Flags:.*Fragment", head):
            yield Entry(accession[1], "", (), FRAGMENT)
            continue
        pfam = re.findall(r"\nDR   Pfam; (PF\d{5}); ([^;\s]*)", links)
        for family, name in pfam:
            if family not in found.families:
                found.families[family] = Family(family, tidy_text(name))
        terms = dict(re.findall(r"\nDR   GO; (GO:\d{7}); [CFP]:([^;\n]*)", links))
        found.terms.update((term, tidy_text(terms[term])) for term in terms.keys() - found.terms.keys())
        labels = parse_labels(";".join(family for family, _ in pfam))
        residues = sequence.partition("\n")[2].replace(" ", "")
        yield make_entry(accession[1], residues, labels, _described(head, terms))


def _described(head: str, terms: Iterable[str]) -> Annotations:
    head = _EVIDENCE.sub("", head)
    product = re.search(r"\nDE   (?:Rec|Sub)Name: Full=(.*?);?(?:\n|$)", head)
    gene = re.search(r"\nGN   Name=([^;\n]*)", head)
    return annotations(
        product=product and product[1],
        gene=gene and gene[1],
        organism=" ".join(re.findall(r"\nOS   (.*)", head)).removesuffix("."),
        ec=" ".join(re.findall(r" EC=([^;\s]*)", head)),
        go=" ".join(terms),
    )


def from_stockholm(
    blocks: Iterable[str], found: Reference, file_name: str, *, labelled: bool
) -> Iterator[Entry]:
    """One alignment a family, as in Pfam-A.seed. Each row is a whole domain."""
    for text in _terminated(blocks):
        rows: dict[str, list[str]] = {}  # A long alignment may come in several blocks.
        for member, residues in re.findall(r"\n([^#\s]\S*)[ \t]+(\S+)", text):
            rows.setdefault(member, []).append(residues)
        members = {member: "".join(parts).replace(".", "").replace("-", "") for member, parts in rows.items()}
        tags = dict(re.findall(r"\n#=GF +(ID|AC|DE|CL) +(.*)", text)[::-1])
        name, description, clan = (tidy_text(tags.get(tag, "")) for tag in ("ID", "DE", "CL"))
        if members and all(map(looks_like_nucleotides, members.values())):
            raise InputError(
                f"The alignment {name} holds nucleotides (DNA or RNA), not proteins.".replace("  ", " ")
            )
        labels = parse_labels(tags.get("AC", name))[:1]
        if labelled and not labels:
            raise UnclearError(
                "An alignment names no family. Add a line such as '#=GF ID kinase' to it.",
                [Choice("family_from_filename", "", "The file's name", (file_name,))],
            )
        for label in labels:
            entry = re.search(r"\n#=GF +DR +INTERPRO; (IPR\d+)", text)
            notes = annotations(interpro=entry and entry[1])
            found.families.setdefault(label.family, Family(label.family, name, description, clan, "", notes))
        for member, residues in members.items():
            made = make_entry(protein_id(member) or "sequence", residues, ())
            yield made._replace(labels=tuple(Label(label.family, 1, len(made.sequence)) for label in labels))


def _terminated(blocks: Iterable[str]) -> Iterator[str]:
    """Each after a line end, and without its "//"."""
    entries = streams.Terminated(blocks, 5 * limits.MAX_STRETCH)  # Pfam's widest seed alignments are large.
    for text in entries:
        yield f"\n{text}".rpartition("\n//")[0]
    if entries.rest.strip():
        raise InputError("The file is cut short: its last entry does not end with '//'. Download it again.")
