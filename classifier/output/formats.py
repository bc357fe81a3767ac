"""The result formats. Each has one writer, which streams, and whose bytes never depend on the batches."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from operator import attrgetter
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import quote

import orjson

from classifier.output.predictions import NEIGHBOUR_KEYS, Neighbour, Prediction, Region, Row

if TYPE_CHECKING:  # The command line lists the formats in its help, which must not wait for NumPy.
    from classifier.output.results import Results

_FORMULA = re.compile(r"(?:^|(?<=;))(?=\"*[=+\-@\uff1d\uff0b\uff0d\uff20])")
# Such as 007, 1E5, 14-3-3 and SEPT2. A plain whole number comes through unharmed.
_NUMBER_OR_DATE = re.compile(
    r"0\d+|\d{12,}|\d+(?:[-/:.,]\d+){1,2}|[\d.]+e[-+]?\d+"
    r"|(?:jan|feb|mar|march|apr|april|may|jun|jul|aug|sep|sept|oct|nov|dec)-?\d{1,4}",
    re.IGNORECASE,
)
_OUR_CELLS = "record length confidence identity coverage evalue distance family_confidence start end strand"
_USERS_TEXT = [name not in _OUR_CELLS.split() for name in Row._fields]
_SHOWN = attrgetter(*NEIGHBOUR_KEYS)
_RESERVED_IN_GFF3 = re.compile(r"[%;=&,\x00-\x1f\x7f]")


class Format(NamedTuple):
    extension: str  # Without the dot.
    media_type: str
    description: str
    write: Callable[[Iterable[Results]], Iterator[bytes]]
    lists_neighbours: bool = False  # If not, finding more than the nearest is wasted work.


def _tab_separated(rows: Iterable[Iterable[Any]]) -> bytes:
    return "".join(
        ["\t".join(["-" if cell is None else f"{cell}" for cell in row]) + "\n" for row in rows]
    ).encode()


def _write_tsv(batches: Iterable[Results]) -> Iterator[bytes]:
    yield _tab_separated([Row._fields])
    for results in batches:
        yield _tab_separated(results.rows())


def _write_csv(batches: Iterable[Results]) -> Iterator[bytes]:
    # Without the mark, Excel guesses the encoding.
    yield (",".join(Row._fields) + "\r\n").encode("utf-8-sig")
    for results in batches:
        rows = (
            [
                _as_text(cell) if cell and theirs else cell
                for cell, theirs in zip(row, _USERS_TEXT, strict=True)
            ]
            for row in results.rows()
        )
        csv.writer(text := io.StringIO()).writerows(rows)
        yield text.getvalue().encode()


def _as_text(cell: str) -> str:
    """Keep a spreadsheet from running or converting a cell, also where it splits cells at semicolons."""
    if _NUMBER_OR_DATE.fullmatch(cell):
        return f"'{cell}"
    return cell if cell[:1].isalnum() and ";" not in cell else _FORMULA.sub("'", cell)


def _write_jsonl(batches: Iterable[Results]) -> Iterator[bytes]:
    for results in batches:
        yield b"".join([orjson.dumps(as_object(prediction)) + b"\n" for prediction in results])


def as_object(prediction: Prediction) -> dict[str, Any]:
    """A prediction as one line of JSON Lines has it."""
    return prediction.row._asdict() | {
        "description": prediction.record.description,
        "neighbours": _neighbour_objects(prediction.neighbours),
        "regions": [
            region._asdict()
            | {
                "neighbours": _neighbour_objects(region.neighbours),
                "profile": region.profile and region.profile._asdict(),
            }
            for region in prediction.regions
        ],
    }


def _neighbour_objects(neighbours: list[Neighbour]) -> list[dict[str, Any]]:
    return [dict(zip(NEIGHBOUR_KEYS, cells, strict=True)) for cells in map(_SHOWN, neighbours)]


def _write_blast6(batches: Iterable[Results]) -> Iterator[bytes]:
    for results in batches:
        yield "".join(
            [
                f"{prediction.row.id}\t{hit.id}\t{hit.identity}\t{hit.columns}\t{hit.mismatches}\t{hit.gaps}\t"
                f"{hit.query_start}\t{hit.query_end}\t{hit.start}\t{hit.end}\t{hit.evalue}\t{hit.bits}\n"
                for prediction in results
                for hit in prediction.neighbours
                if hit.columns
            ]
        ).encode()


def _write_gff3(batches: Iterable[Results]) -> Iterator[bytes]:
    # No ##sequence-region lines: they are optional, and a repeated id would make them invalid.
    yield b"##gff-version 3\n"
    for results in batches:
        yield "".join(
            [
                _gff3_line(prediction, number, region)
                for prediction in results
                for number, region in enumerate(prediction.regions, 1)
            ]
        ).encode()


def _gff3_line(prediction: Prediction, number: int, region: Region) -> str:
    row = prediction.row
    nearest = region.neighbours[0] if region.neighbours else None
    attributes = {
        "Name": region.family,
        "family_name": region.family_name,
        "neighbour": nearest and nearest.id,
    }
    escaped = "".join(
        f"{name}={_RESERVED_IN_GFF3.sub(lambda match: f'%{ord(match[0]):02X}', value)};"
        for name, value in attributes.items()
        if value
    )
    return (
        f"{quote(row.id, safe=':^*$@!+?|').replace('~', '%7E')}\tRatVec\tprotein_match\t"
        f"{region.start}\t{region.end}\t{nearest.evalue if nearest else '.'}\t.\t.\t"
        f"ID=match_{row.record}_{number};{escaped}confidence={region.confidence};record={row.record}"
        f"{';approximate=true' if region.approximate else ''}\n"
    )


def _write_unassigned(batches: Iterable[Results]) -> Iterator[bytes]:
    for results in batches:
        yield "".join(
            [
                f">{record.id} {record.description}".rstrip(" ") + f"\n{record.sequence}\n"
                for record, row in zip(results.records, results.rows(), strict=True)
                if row.status == "unassigned"
            ]
        ).encode()


def _write_families(batches: Iterable[Results]) -> Iterator[bytes]:
    yield b"family\tfamily_name\tproteins\tdescription\n"
    counts = Counter(
        family for results in batches for answer in results.answers() for family in answer.families
    )
    yield _tab_separated(
        (family.id, family.name or None, counts[family], family.description or None)
        for family in sorted(counts, key=lambda family: (-counts[family], family.id))
    )


def _write_npz(batches: Iterable[Results]) -> Iterator[bytes]:
    from classifier.output.npz import write_embeddings

    return write_embeddings(batches)


_TSV = "text/tab-separated-values; charset=utf-8"

FORMATS = {
    "tsv": Format("tsv", _TSV, "The result table, a row for each record", _write_tsv),
    "csv": Format("csv", "text/csv; charset=utf-8", "The same table, for spreadsheets", _write_csv),
    "jsonl": Format(
        "jsonl", "application/jsonl", "JSON Lines, with neighbours and regions", _write_jsonl, True
    ),
    "blast6": Format("m8", _TSV, "The alignments with neighbours, as BLAST's table", _write_blast6, True),
    "gff3": Format(
        "gff3", "text/gff3; charset=utf-8", "Where each family lies on each protein", _write_gff3, True
    ),
    "unassigned": Format(
        "unassigned.fasta",
        "text/x-fasta; charset=utf-8",
        "The unassigned proteins, as FASTA",
        _write_unassigned,
    ),
    "families": Format("families.tsv", _TSV, "How many proteins each family has", _write_families),
    "npz": Format("npz", "application/zip", "The embeddings, for NumPy", _write_npz),
}
