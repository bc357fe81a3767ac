"""The FASTA headers of public databases. Each is a pattern such as `--header-pattern` takes."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from classifier.reading.labels import EC_NUMBER
from classifier.reading.references.annotations import of_description

Groups = dict[str, str]

_CAZY = r"(?:GH|GT|PL|CE|AA|CBM)\d+(?:_\d+)?|SLH|cohesin|dockerin"
_EC = re.compile(EC_NUMBER)


class Database(NamedTuple):
    name: str
    pattern: re.Pattern[str]
    family: str  # The group that holds it.
    mend: Callable[[Groups], str | None] = lambda _: None  # Changes the groups, and may give a fault.
    parent: Callable[[str], str] = lambda _: ""


def _amrfinder(groups: Groups) -> str | None:
    groups["product"] = groups["product"].replace("_", " ")
    if groups["mechanism"] in ("mutation", "susceptible"):
        return "as susceptible wild types, which AMRFinderPlus holds only to find mutations in"
    return None


def _dbcan(groups: Groups) -> str | None:
    """Each field is a family, an EC number or a part of the id, in any order."""
    fields = list(filter(None, groups["id"].split("|")))
    families = [field for field in fields if re.fullmatch(_CAZY, field)]
    groups["ec"] = ";".join(filter(_EC.fullmatch, fields))
    groups["id"] = "|".join(field for field in fields if field not in families and not _EC.fullmatch(field))
    groups["family"] = ";".join(family for family in families if not re.fullmatch(r"\D+0", family))
    return None if groups["family"] else "as CAZy has not classified them (GH0 and the like)"


def _tcdb(groups: Groups) -> None:
    described = dict(of_description(groups["product"], is_product=True))
    groups.update({name: described.get(name, "") for name in ("product", "gene", "organism")})


def _prokka(groups: Groups) -> None:
    groups["gene"] = re.sub(r"_\d+$", "", groups["gene"])  # It numbers a genome's copies.


def _abricate(groups: Groups) -> None:
    groups["id"] = f"{groups['gene']}_{groups['accession']}"
    if groups.pop("database") == "resfinder":
        groups["gene"] = re.sub(r"_\d+$", "", groups["gene"])


def _without_allele(gene: str) -> str:
    """blaTEM-1B is a blaTEM, and mcr-1.2 an mcr-1."""
    match = re.fullmatch(r"(.*-\d+)\.\d+|([A-Za-z]{3,}(?:-[A-Z])?)-\d+[A-Za-z]?", gene)
    return (match[1] or match[2]) if match else ""


DATABASES = [
    Database(
        "AMRFinderPlus",
        re.compile(
            r"^(?:\d+\|)?(?P<id>[^|\s]+)\|(?:[A-Z][^|]*\|)?\d\|\d\|(?P<gene>[^|]*)\|(?P<gene_family>[^|]+)\|"
            r"(?:(?P<mechanism>[^|]*)\|(?:\d\|(?P<subclass>[^|]*)\|(?P<class>[^|]*)\|)?)?"
            r"(?P<product>[^|\s]*)(?: \S+:\d+-\d+)?$"
        ),
        "gene_family",
        _amrfinder,
    ),
    Database(
        "CARD",
        re.compile(
            r"^gb\|(?P<id>[^|]*)\|(?:[+-]\|)?(?:\d+-\d+\|)?(?P<aro>ARO:\d+)\|"
            r"(?P<gene>\S+(?=\s*$)|.+?(?= +\[))(?: +\[(?P<organism>.*)\])?\s*$"
        ),
        "gene",
        parent=_without_allele,
    ),
    Database(
        "VFDB",
        re.compile(
            r"^(?P<id>VFG\d+)(?:\((?:\w+[|:])?(?P<accession>[^)]*)\))? +\((?P<gene>.*?)\) +(?P<product>.*) "
            r"\[(?P<factor>.*?) ?\((?P<vf>[A-Z]{2,3}\d+)\)(?: - (?P<category>.*?) \(VFC\d+\))?\] *"
            r"\[(?P<organism>.*)\]$"
        ),
        "gene",
    ),
    Database(
        "dbCAN",
        re.compile(rf"^(?=\S*\|)(?=(?:\S*\|)?(?:{_CAZY})(?:\||$))(?P<id>\S+)$"),
        "family",
        _dbcan,
        lambda family: family.rpartition("_")[0],
    ),
    Database(
        "TCDB",
        re.compile(
            r"^gnl\|TC-DB\| ?(?P<id>[^|\s]+)(?: ?\| ?| )(?P<tc_number>\d\.[A-Z](?:\.\d+){3})"
            r"\s*(?P<product>.*)"
        ),
        "tc_number",
        _tcdb,
        lambda number: number.rpartition(".")[0] if number.count(".") > 2 else "",
    ),
    Database(
        "Prokka",
        re.compile(r"^(?P<id>\S+) +(?P<ec>[^~]*)~~~(?P<gene>.*?)~~~(?P<product>.*?)(?:~~~(?P<cog>.*))?$"),
        "gene",
        _prokka,
    ),
    Database(
        "ABRicate",
        re.compile(
            r"^(?P<database>\w+)~~~(?P<gene>\S+?)~~~(?P<accession>\S*?)(?:~~~(?P<resistance>\S*))?"
            r"(?: +(?P<product>.*))?$"
        ),
        "gene",
        _abricate,
        _without_allele,
    ),
    Database(
        "ResFinder",
        re.compile(r"^(?P<gene>[^\s|]+?)[_:]\d+[_:](?P<accession>(?:[A-Z]{2,3}_)?[A-Z]{0,6}\d{5,}\S*)$"),
        "gene",
        parent=_without_allele,
    ),
]


def database_of(headers: Sequence[str]) -> Database | None:
    """The one whose pattern fits most of them."""
    for database in DATABASES:
        matches = list(filter(None, map(database.pattern.match, headers)))
        # Locus tags such as MAG_1_00010 have the shape of ResFinder's ids, but no accession.
        real = database.name != "ResFinder" or any(match["accession"][0].isalpha() for match in matches)
        if 2 * len(matches) > len(headers) and real:
            return database
    return None
