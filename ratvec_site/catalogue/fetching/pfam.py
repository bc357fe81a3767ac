"""The files of Pfam and InterPro that only a fetch reads."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path
from xml.etree import ElementTree

from xopen import xopen

from classifier.core.references import Annotations, Label, Protein
from classifier.errors import InputError
from classifier.reading.residues import clean_residues

SEED_MEMBERS = 8  # Of a family. They are its evidence; its profile does the finding.


def read_checksums(text: str) -> dict[str, str]:
    """`md5_checksums`, by file name."""
    return {Path(name).name: md5 for md5, name in re.findall(r"(?m)^([0-9a-f]{32}) +\*?(\S+)", text)}


def read_version(path: Path) -> tuple[str, int]:
    """The release, and how many families it has."""
    with xopen(path, "rb", threads=0) as file:
        found = re.search(rb"Pfam release\s*: (\S+)\s+Pfam-A families\s*: (\d+)", file.read(1000))
    if not found:
        raise InputError(f"{path.name} does not name a release of Pfam.")
    return found[1].decode("latin-1"), int(found[2])


def seed_members(path: Path, families: Collection[str]) -> Iterator[Protein]:
    """A few members of each of these families, from all over its alignment, which is in a tree's order."""
    family, rows = "", list[bytes]()
    with xopen(path, "rb", threads=0) as file:
        for line in file:
            if line.startswith(b"#=GF AC"):
                family = line.split()[2].partition(b".")[0].decode("latin-1")
            elif line.startswith(b"//"):
                for place in sorted({n * len(rows) // SEED_MEMBERS for n in range(SEED_MEMBERS) if rows}):
                    name, *aligned = rows[place].decode("latin-1").split()
                    if sequence := clean_residues(re.sub(r"[.-]", "", "".join(aligned)).upper()):
                        yield Protein(name, sequence, (Label(family, 1, len(sequence)),))
                family, rows = "", []
            elif family in families and not line.startswith(b"#") and line.strip():
                rows.append(line)
    if family:
        raise InputError(f"{path.name} is cut short. Download it again.")


def interpro_entries(path: Path) -> dict[str, Annotations]:
    """The InterPro entry that each Pfam family is a member of."""
    entries: dict[str, Annotations] = {}
    try:
        with xopen(path, "rb", threads=0) as file:
            for _, element in ElementTree.iterparse(file):
                if element.tag == "interpro":
                    name = " ".join(element.findtext("name", "").split())
                    entry = ("interpro", element.attrib["id"]), ("interpro_name", name)
                    for member in element.iterfind("member_list/db_xref[@db='PFAM']"):
                        entries[member.attrib["dbkey"]] = entry
                    element.clear()
    except (ElementTree.ParseError, KeyError) as error:
        raise InputError(f"{path.name} is not InterPro's list of entries ({error}).") from None
    return entries
