"""Prodigal's headers, which say where a gene lies: `>contig_7 # 205 # 945 # -1 # ID=1_7;partial=00`."""

import re

from classifier.core.records import Record

_PLACE = re.compile(r"# ([1-9]\d{0,9}) # ([1-9]\d{0,9}) # (-?1)(?: # (?:ID=[^;]*;)?(?:partial=([01]{2}))?|$)")


def with_place(record: Record) -> Record:
    contig, _, number = record.id.rpartition("_")
    found = _PLACE.match(record.description)
    if not (found and contig and number.isdigit()) or (start := int(found[1])) > (end := int(found[2])):
        return record
    strand = "-" if found[3] == "-1" else "+"
    left, right = (flag == "1" for flag in found[4] or "00")
    missing = missing_ends(left, right, strand)
    return record._replace(contig=contig, start=start, end=end, strand=strand, partial=missing)


def description(start: int, end: int, strand: str, left: bool, right: bool) -> str:
    """What `with_place` reads. `left` and `right` are the ends that the contig cuts off."""
    return f"# {start} # {end} # {'-1' if strand == '-' else 1} # partial={left:d}{right:d}"


def missing_ends(left: bool, right: bool, strand: str) -> str:
    first, last = (right, left) if strand == "-" else (left, right)
    return "5'" * first + "3'" * last
