"""Other programs' results, turned into ordinary tables of labels."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from classifier.core.references import Layout
from classifier.errors import InputError
from classifier.reading.choices import UnclearError
from classifier.reading.references import columns, names
from classifier.reading.references.ids import Ids
from classifier.reading.references.tables import Row, Table

_EVALUE = 1e-5
_OVERLAP = 0.5  # Of the shorter domain.
_ANALYSES_OF_NO_FAMILY = ("coils", "mobidblite", "phobius", "signalp", "tmhmm")
_EGGNOG_KEPT = ("preferredname", "gos", "ec", "keggko", "cogcategory", "cazy", "pfams")


class Converted(NamedTuple):
    table: Table
    layout: Layout  # With the columns that the program's own layout settles.
    how: str = ""


def from_text(head: str, blocks: Iterable[str]) -> Table | None:
    """For the results that no delimiter splits."""
    lines = enumerate((line for block in blocks for line in block.splitlines()), 1)
    if re.match(r"\s*>Cluster \d+\n\d+\t", head):
        return Table.of(("id", "cluster"), _cd_hit(lines), "CD-HIT")
    if re.match(r"\s*OG\d{7}: ", head):
        rows = ((number, text.split(": ", 1)) for number, text in lines if text.strip())
        return Table.of(("Orthogroup", "genes"), rows, "OrthoFinder")
    hit = r"\S+ +\S+ +(?:\d+ +)?\S+ +\S+ +(?:\d+ +)?[\d.e+-]+ +-?[\d.]+ +[\d.]+ +(?:[\d.e+-]+ +){10}"
    if re.search(r"(?m)^# target name +accession ", head) or ("\t" not in head and re.match(hit, head)):
        return Table.of((), ((number, text.split()) for number, text in lines if text.strip()), "HMMER")
    return None


def recognised(table: Table) -> Table:
    """With the name of the program that wrote it."""
    titles = list(map(names.plain, table.header))
    if any(len(cells) >= 11 and re.fullmatch(r"[0-9a-fA-F]{32}", cells[1]) for _, cells in table.head[:5]):
        return table._replace(tool="InterProScan")
    if "eggnogogs" in titles or "seedeggnogortholog" in titles:
        return table._replace(tool="eggNOG-mapper")
    if "entry" in titles[:2]:
        return table._replace(tool="UniProt")
    return table


def convert(table: Table, layout: Layout, ids: Ids) -> Converted:
    match table.tool:
        case "InterProScan":
            return _interproscan(table, layout)
        case "eggNOG-mapper":
            return _eggnog(table, layout)
        case "HMMER":
            return _hmmer(table, ids)
    return Converted(table, layout)


def _cd_hit(lines: Iterable[tuple[int, str]]) -> Iterator[Row]:
    members: list[tuple[int, str, bool]] = []
    for number, text in chain(lines, [(0, ">")]):
        if text.startswith(">"):
            representative = next((name for _, name, chosen in members if chosen), "")
            yield from ((line, [name, representative]) for line, name, _ in members)
            members.clear()
        elif member := re.search(r">(.*)\.\.\. (\*?)", text):
            members.append((number, member[1], bool(member[2])))


def _interproscan(table: Table, layout: Layout) -> Converted:
    """Each analysis becomes a column, and so does the InterPro entry."""
    rows = [(line, [*cells, "", "", ""][:14]) for line, cells in table.rows if len(cells) >= 11]
    spellings: dict[str, str] = {}
    for _, cells in rows:
        cells[3] = spellings.setdefault(cells[3].lower(), cells[3])
    found = spellings.values()
    analyses = [name for name in found if not names.plain(name).startswith(_ANALYSES_OF_NO_FAMILY)]

    def spread(cells: list[str]) -> list[str]:
        return [*(cells[4] if cells[3] == name else "" for name in analyses), cells[11]]

    offered = Table.of([*analyses, "InterPro"], ((line, spread(cells)) for line, cells in rows))
    offered.head.extend(offered.rest)
    usual = "Pfam" if "pfam" in spellings else analyses[0] if len(analyses) == 1 else ""
    place = columns.named(offered, layout.family_column or usual, "family_column")
    if place is None:
        choices = columns.choices(offered, "family_column", range(offered.width))
        raise UnclearError("Several of InterProScan's analyses could give the families.", choices)
    wanted = offered.header[place]
    header = [
        "id",
        wanted,
        "start",
        "end",
        "family description",
        "family:interpro",
        "family:interpro name",
        "family:go",
    ]
    kept = (
        (line, [cells[0], family, *cells[6:8], cells[12 if wanted == "InterPro" else 5], *cells[11:14]])
        for line, cells in rows
        if (family := spread(cells)[place]) not in ("", "-")
    )
    others = ", ".join(name for name in offered.header if name != wanted)
    how = f"; its other analyses: {others}"
    return Converted(Table.of(header, kept, table.tool), Layout("id", wanted), how)


def _eggnog(table: Table, layout: Layout) -> Converted:
    """Its groups are nested, as in "COG0526@1|root,1RHUA@1224|Proteobacteria". The widest are taken."""
    titles = list(map(names.plain, table.header))
    groups = titles.index("eggnogogs") if "eggnogogs" in titles else None
    usual = "KEGG_ko" if groups is None else table.header[groups]
    family = columns.named(table, layout.family_column or usual, "family_column")
    query = names.place(table.header, "id") or 0
    header = [
        title if place in (query, family, groups) or titles[place] in _EGGNOG_KEPT else ""
        for place, title in enumerate(table.header)
    ]

    def mended(cells: list[str]) -> list[str]:
        cells += [""] * (len(header) - len(cells))
        if groups is not None and (nested := re.findall(r"(\w+)@(\d+)", cells[groups])):
            widest = min(nested, key=lambda group: group[1] != "1")[1]
            cells[groups] = ";".join(name for name, level in nested if level == widest)
        if family is not None:
            cells[family] = cells[family].replace(",", ";")
        return cells

    rows = ((line, mended(cells)) for line, cells in table.rows)
    settled = Layout(str(query + 1), layout.family_column or usual)
    return Converted(
        Table.of(header, rows, table.tool), settled, ", at their widest level" * (family == groups)
    )


def _hmmer(table: Table, ids: Ids) -> Converted:
    """--tblout or --domtblout, of hmmsearch or hmmscan. They list weak and overlapping hits too."""
    rows, filtered = [], False
    for line, cells in table.rows:
        if cells[0].startswith("#"):
            filtered |= not {"--cut_ga", "--cut_tc", "--cut_nc"}.isdisjoint(cells)
        elif len(cells) >= 18:
            rows.append((line, cells))
    domains = bool(rows) and len(rows[0][1]) >= 22 and (rows[0][1][2] + rows[0][1][5]).isdecimal()
    query = 3 if domains else 2
    as_target, as_query = (sum(bool(ids.find(cells[p])) for _, cells in rows[:2000]) for p in (0, query))
    protein, profile = (query, 0) if as_query > as_target else (0, query)
    hits = defaultdict(list)
    for line, cells in rows:
        try:
            evalue, bits = (float(cells[place]) for place in ((12, 13) if domains else (4, 5)))
            start, end = (int(cells[place]) for place in (19, 20)) if domains else (0, 0)
        except (ValueError, IndexError):
            raise InputError(f"Line {line} is no line of HMMER's --tblout or --domtblout.") from None
        if filtered or evalue <= _EVALUE:
            hits[cells[protein]].append((bits, start, end, line, cells[profile], cells[profile + 1]))
    kept = []
    for name, own in hits.items():
        spans: list[tuple[int, int]] = []
        for _, start, end, line, title, accession in sorted(own, reverse=True):
            if not any(min(end, b) - max(start, a) > _OVERLAP * min(end - start, b - a) for a, b in spans):
                spans.append((start, end))
                family = title.removesuffix(".hmm") if accession == "-" else re.sub(r"\.\d+$", "", accession)
                kept.append((line, [name, family, title, *map(str, (start, end) * domains)]))
    how = (
        "; hits that passed the profiles' thresholds" if filtered else f"; hits with E of {_EVALUE:g} or less"
    )
    how += (
        ", the best where they overlap" if domains else ", also where they overlap (--domtblout tells those)"
    )
    header = ["protein", "profile", "family name", *("start", "end") * domains]
    return Converted(Table.of(header, sorted(kept), table.tool), Layout("protein", "profile"), how)
