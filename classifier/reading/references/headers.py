"""Ids, families and annotations from FASTA headers: by a pattern, or by the second word."""

import re
from collections.abc import Iterator, Sequence

from classifier.core.references import Choice, Family, Label, Layout, Reference
from classifier.errors import InputError
from classifier.reading.choices import UnclearError, samples
from classifier.reading.labels import NON_MEMBER, parse_labels, protein_id
from classifier.reading.references import names, wording
from classifier.reading.references.annotations import of_description
from classifier.reading.references.databases import Database, database_of
from classifier.reading.references.entries import Entry, Fields, Part, check_fit, family_examples
from classifier.reading.references.fasta_files import Raw

_PFAM_HEADER = re.compile(r"\S+ (PF\d{5})\.\d+;([^;\s]+);")
_SCOP_FAMILY = re.compile(r"[a-l](?:\.\d+){3}")
_CATCH_ALL = "as SCOPe has not placed them in a family (codes that end in .0)"
_SECOND_WORD = r"^\S+\s+(?P<family>\S+)"
_SAMPLE = 2000


def read_headers(name: str, records: list[Raw], layout: Layout, found: Reference, *, labelled: bool) -> Part:
    """Without `labelled`, the families come from elsewhere."""
    sample = _spread(records)
    if database := _own_pattern(layout) or _database(records):
        return _by_pattern(name, records, database, layout.family_column if labelled else None, found)
    if not labelled:
        is_product = wording.are_products([record.description for record in sample])
        entries = [
            Entry(word, sequence, (), fault, of_description(text, is_product=is_product) if text else ())
            for word, text, sequence, fault in records
        ]
        return Part(name, entries, "ids from the headers' first word")
    if problem := _not_families(sample):
        example = next(record.description for record in sample if record.description)
        raise UnclearError(
            f"The headers hold {problem}, such as {example[:50]!r}, and no families. Give a table of "
            "labels (--labels) with the columns 'id' and 'family', or say where the families are.",
            candidates(sample),
        )
    entries = list(_by_second_word(records, found.families))
    how = f"ids from the headers' first word, families from the next ({family_examples(entries)})"
    return Part(name, entries, how, candidates(sample, taken=_SECOND_WORD), may_join=True)


def gives_families(records: list[Raw], layout: Layout) -> bool:
    sample = _spread(records)
    if layout.header_pattern or _database(records):
        return True
    return any(record.description for record in sample) and not _not_families(sample)


def candidates(records: Sequence[Raw], taken: str = "") -> tuple[Choice, ...]:
    """Patterns for the parts of the headers that could be families, those whose values repeat first."""
    headers = [record.header for record in _spread(records, 300)]
    patterns = {_SECOND_WORD: "The second word", r"^\S+\s+(?P<family>.+?)(?: OS=| \[|$)": "The description"}
    first = headers[0] if headers else ""
    for mark in "|:;_":
        spaced = mark in "|;" and mark in first.partition(" ")[2]
        inner = f"[^{mark}]" if spaced else rf"[^{mark}\s]"
        count = (first if spaced else first.partition(" ")[0]).count(mark)
        for number in range(min(count + 1, 12) if count and (mark in "|;" or "|" not in first) else 0):
            pattern = f"^(?:{inner}*{re.escape(mark)}){{{number}}}(?P<family>{inner}+)"
            patterns[pattern] = f"Field {number + 1} between '{mark}'"
    for key in re.findall(r"\b(\w+)=", first):
        patterns[rf"\b{key}=(?P<family>[^\s;\]]+)"] = f"The value of {key}"
    ranked: list[tuple[bool, bool, int, Choice]] = []
    for pattern, title in patterns.items():
        values = [match["family"].strip() for header in headers if (match := re.search(pattern, header))]
        if 2 * len(values) > len(headers) and (len(set(values)) > 1 or pattern == taken):
            choice = Choice("header_pattern", pattern, title, samples(values), pattern == taken)
            ranked.append((not choice.taken, len(set(values)) == len(values), len(ranked), choice))
    return tuple(choice for *_, choice in sorted(ranked)[:8])


def _spread(records: Sequence[Raw], most: int = _SAMPLE) -> Sequence[Raw]:
    """In short runs, so that what repeats in the file repeats in the sample."""
    if len(records) <= most:
        return records
    starts = range(0, len(records), 20 * len(records) // most)
    return [record for start in starts for record in records[start : start + 20]]


def _database(records: Sequence[Raw]) -> Database | None:
    return database_of([record.header for record in _spread(records, 200)])


def _not_families(records: Sequence[Raw]) -> str:
    texts = [r.description for r in records if r.description and not _PFAM_HEADER.match(r.description)]
    return wording.unlike_second_words(texts, len(records))


def _by_second_word(records: list[Raw], families: dict[str, Family]) -> Iterator[Entry]:
    """Pfam's own FASTA has the family third. Its records, and SCOPe's, are whole domains."""
    for name, text, sequence, fault in records:
        if text.isalnum():
            yield Entry(name, sequence, parse_labels(text), fault)
        elif ";" in text and (pfam := _PFAM_HEADER.match(text)):
            families.setdefault(pfam[1], Family(pfam[1], pfam[2]))
            yield Entry(name, sequence, (Label(pfam[1], 1, len(sequence)),), fault)
        else:
            word, _, rest = (
                re.sub(r"([;,]) +(?=PF\d|K\d{5})", r"\1", text) if " " in text else text
            ).partition(" ")
            if word[1:2] == "." and _SCOP_FAMILY.fullmatch(word):
                fault = fault or (_CATCH_ALL if word.endswith(".0") else "")
                yield Entry(name, sequence, (Label(word, 1, len(sequence)),), fault)
            else:
                notes = of_description(rest, is_product=False) if rest else ()
                yield Entry(name, sequence, parse_labels(word), fault, notes, word == NON_MEMBER)


def _own_pattern(layout: Layout) -> Database | None:
    if not layout.header_pattern:
        return None
    try:
        # Headers have lost the mark.
        pattern = re.compile(re.sub(r"^\^?>(?![?*])", "^", layout.header_pattern))
    except (re.error, OverflowError) as error:
        raise InputError(f"The header pattern is no regular expression: {error}.") from None
    if not pattern.groupindex:
        raise InputError(r"The header pattern has no named group. Write one as in '\|(?P<family>\w+)'.")
    return Database("", pattern, "family")


def _by_pattern(
    name: str, records: list[Raw], database: Database, wanted: str | None, found: Reference
) -> Part:
    """`wanted` names the family's field: empty for the usual one, None if families come from elsewhere."""
    sample = [groups for record in _spread(records) if (groups := _groups(database, record)[0])]
    if not sample:
        reason = f"The header pattern fits no header, such as {records[0].header[:80]!r}."
        raise UnclearError(reason, candidates(records))
    titles = list(sample[0])
    field = None if wanted is None else wanted or database.family
    choices = tuple(
        Choice("family_column", title, title, values, names.plain(title) == names.plain(field))
        for title in titles
        if field and title != "id" and (values := samples(groups[title] for groups in sample))
    )
    family = next(
        (p for p, title in enumerate(titles) if field and names.plain(title) == names.plain(field)), None
    )
    if field and family is None:
        raise UnclearError(f"The headers have no field called {field!r}.", choices)
    mostly_empty = field in titles and 2 * sum(bool(groups[field]) for groups in sample) < len(sample)
    if mostly_empty and not wanted and database.family != "family":
        raise UnclearError(f"Most headers have no {field!r}, which would be the family.", choices)
    # A field such as `gene` is worth keeping also where it is the family.
    kept = [title if title in ("gene", "product", "ec") else "" for title in titles]
    own = [
        title if title not in ("id", database.family) else keep
        for title, keep in zip(titles, kept, strict=True)
    ]
    fields = Fields([*own, ""], None if family is None else len(own), (), found, database.name)
    entries = []
    for record in records:
        groups, fault = _groups(database, record)
        if not groups:
            fault = "as their header does not fit the pattern" if field else ""
            entries.append(Entry(record.id, record.sequence, (), record.fault or fault))
            continue
        cells = list(groups.values())
        labels, notes, non_member = fields.read([*cells, "" if family is None else cells[family]])
        own_id = protein_id(groups.get("id", "")) or record.id
        fault = record.fault or (fault if field else "")
        entries.append(Entry(own_id, record.sequence, labels, fault, notes, non_member, record.id))
        check_fit(labels, entries[-1])
    if field == database.family:
        _add_parents(entries, database, found.families)
    how = f"{database.name}'s headers" if database.name else "the header pattern"
    how += f", families from the field {field!r} ({family_examples(entries)})" if field else ""
    return Part(name, entries, how + fields.extras, choices, may_join=not database.name)


def _groups(database: Database, record: Raw) -> tuple[dict[str, str], str]:
    if not (match := database.pattern.search(record.header)):
        return {}, ""
    groups = {name: text.strip() for name, text in match.groupdict("").items()}
    return groups, database.mend(groups) or ""


def _add_parents(entries: list[Entry], database: Database, families: dict[str, Family]) -> None:
    for family in dict.fromkeys(label.family for entry in entries for label in entry.labels):
        while parent := database.parent(family):
            families.setdefault(family, Family(family, parent=parent))
            family = parent
