"""From residues of a protein to bases of its contig."""

from classifier.core.records import Record


def region_spans(record: Record, start: int, end: int) -> list[tuple[int, int]]:
    """The bases that code for these residues, in each part of the gene. All are 1-based and inclusive."""
    if not record.contig:
        return []
    first, last = record.phase + 3 * (start - 1), record.phase + 3 * end
    spans = []
    for left, right in record.spans:
        length = right - left + 1
        if (skipped := max(first, 0)) < (taken := min(last, length)):
            forward = record.strand != "-"
            spans.append(
                (left + skipped, left + taken - 1) if forward else (right - taken + 1, right - skipped)
            )
        first, last = first - length, last - length
    return spans
