"""What is known of families: their names, clans, parents and terms."""

import re
from collections.abc import Iterable

from classifier.core.references import Family, Origin, Reference
from classifier.errors import InputError
from classifier.reading.choices import note
from classifier.reading.labels import parse_labels, tidy_text
from classifier.reading.references import names
from classifier.reading.references.annotations import Annotator, combined, value
from classifier.reading.references.entries import parent_id
from classifier.reading.references.tables import Table

_FACTS = ("name", "family_name", "description", "family_description", "clan", "parent")
_TERMS = ("product", "ec", "go", "interpro")
_PFAM_CLANS = ("family", "clan", "", "name", "description")
_AMRFINDER = {
    "node_id",
    "parent_node_id",
    "gene_symbol",
    "type",
    "subtype",
    "class",
    "subclass",
    "family_name",
}
_TO_GO = re.compile(r"(?m)^\w+:(\S+) .*?> GO:(.*) ; (GO:\d{7})\s*$")


def with_known_header(table: Table) -> Table:
    """Pfam's table of clans has none, and AMRFinderPlus's has settings of its own search."""
    first = table.head[0][1] if table.head else []
    if (
        not table.header
        and len(first) == 5
        and re.fullmatch(r"PF\d{5},(?:CL\d{4}|\\N)?", ",".join(first[:2]))
    ):
        return table._replace(header=_PFAM_CLANS, tool="Pfam")
    if "parent_node_id" in table.header:
        header = tuple(title if title in _AMRFINDER else "" for title in table.header)
        return table._replace(header=header, tool="AMRFinderPlus")
    return table


def describes_families(table: Table) -> bool:
    return table.has("family", "pfam") and table.has(*_FACTS, *_TERMS) and not table.has("id", "sequence")


def read_families(table: Table, found: Reference) -> list[Family]:
    header = table.header or ("family", "name", "description")
    family = names.place(header, "family", "pfam", "label", "id", "grouping")
    if family is None or (len(header) < 2):
        raise InputError("A table of families needs a header with the columns 'family' and 'name'.")
    roles = [("name", "family_name"), ("description", "family_description"), ("clan",), ("parent",)]
    places = [names.place(header, *role) for role in roles]
    others = {place: title for place, title in enumerate(header) if title and place not in (family, *places)}
    if table.tool == "AMRFinderPlus" and places[0] is not None:
        others[places[0]] = "product"  # Its names are written as products are.
    annotator = Annotator(others, found.terms)
    families: list[Family] = []
    for line, cells in table.rows:
        cells += [""] * (len(header) - len(cells))
        name, description, clan, parent = (
            "" if place is None else value("", cells[place]) for place in places
        )
        try:
            facts = name, description, clan, parent_id(parent), annotator.read(cells)
            families += (Family(label.family, *facts) for label in parse_labels(cells[family]))
        except InputError as error:
            raise InputError(f"Line {line}: {error}") from None
    return families


def is_go_mapping(head: str) -> bool:
    return head.startswith(("!", "Pfam:")) and bool(_TO_GO.search(head))


def read_go_mapping(blocks: Iterable[str], found: Reference) -> list[Family]:
    """pfam2go, and the Gene Ontology's other mappings of that layout."""
    terms: dict[str, dict[str, None]] = {}
    for block in blocks:
        for family, name, term in _TO_GO.findall(block):
            terms.setdefault(tidy_text(family), {})[term] = None
            found.terms.setdefault(term, tidy_text(name))
    return [Family(family, annotations=(("go", ";".join(own)),)) for family, own in terms.items()]


def read_ontology(blocks: Iterable[str]) -> dict[str, str]:
    """The names of the terms in go.obo, also under the ids that they once had."""
    terms: dict[str, str] = {}
    term = ""
    for block in blocks:
        for tag, text in re.findall(r"(?m)^(id|name|alt_id): (.*)", block):
            if tag == "id":
                term = text.strip()
            elif tag == "name":
                terms[term] = tidy_text(text)
            elif term in terms:
                terms[text.strip()] = terms[term]
    return terms


def read_entry_names(blocks: Iterable[str]) -> dict[str, str]:
    """InterPro's entry.list."""
    rows = (row for block in blocks for row in re.findall(r"(?m)^(IPR\d{6})\t[^\t\n]*\t(.*)", block))
    return {entry: tidy_text(name) for entry, name in rows}


def learn(known: dict[str, Family], families: Iterable[Family]) -> None:
    """What is said later counts, and what it leaves empty stays."""
    for new in families:
        if old := known.get(new.id):
            new = Family(
                new.id,
                new.name or old.name,
                new.description or old.description,
                new.clan or old.clan,
                new.parent or old.parent,
                combined([new.annotations, old.annotations]),
            )
        known[new.id] = new


def settle(found: Reference, described: list[tuple[str, list[Family]]]) -> None:
    """Adds what the named files say, and keeps only the families and terms that the reference uses."""
    present = {label.family for protein in found.proteins for label in protein.labels} | found.hmms.keys()
    for name, families in described:
        learn(found.families, families)
        count = len(present.intersection(family.id for family in families))
        said = f"describes {count:,} of the {len(present):,} families"
        found.origins.append(Origin(name, said if count else "names none of the reference's families"))
    kept = _with_ancestors(present, found.families)
    if described and any(family.parent in found.families for family in kept.values()):  # Misspelt, perhaps.
        rowless = sorted(kept.keys() - found.families.keys() - present)
        note(found.report, "Parents that have no row of their own, unlike others", rowless)
    found.families = {key: _with_entry_name(family, found.terms) for key, family in kept.items()}
    if found.terms:
        notes = [each.annotations for each in found.proteins] + [each.annotations for each in kept.values()]
        lists = {text for pairs in notes for name, text in pairs if name == "go"}
        used = {term for text in lists for term in text.split(";")}
        found.terms = {term: found.terms[term] for term in sorted(used & found.terms.keys())}


def _with_ancestors(present: set[str], known: dict[str, Family]) -> dict[str, Family]:
    """What is known of these families and of their parents, which need no members or row of their own."""
    settled: set[str] = set()
    for family in known:
        path: dict[str, None] = {}
        while family in known and family not in settled:
            if family in path:
                circle = [*path][[*path].index(family) :]
                raise InputError(
                    f"The parents go in a circle: {' > '.join([*circle[:9], family])}. "
                    "Leave the parent of the widest class empty."
                )
            path[family] = None
            family = known[family].parent
        settled.update(path)
    kept: dict[str, Family] = {}
    for family in sorted(present & known.keys()):
        while family and family not in kept:
            kept[family] = known.get(family, Family(family))
            family = kept[family].parent
    return kept


def _with_entry_name(family: Family, terms: dict[str, str]) -> Family:
    name = terms.get(dict(family.annotations).get("interpro", ""))
    return (
        family._replace(annotations=combined([family.annotations, (("interpro_name", name),)]))
        if name
        else family
    )
