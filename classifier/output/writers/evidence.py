"""The tables that list neighbours or regions."""

from __future__ import annotations

import datetime
import hashlib
import re
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from classifier.output.places import region_spans
from classifier.output.predictions import Prediction, Region
from classifier.output.writers import Writer
from classifier.output.writers.tables import tab_separated, tab_separated_columns

if TYPE_CHECKING:
    from classifier.output.results import Results

_BLAST_COLUMNS = (
    *("id", "identity", "columns", "mismatches", "gaps"),
    *("query_start", "query_end", "start", "end", "evalue", "bits"),
)
# InterProScan's names for its member databases, which the tools that read it select rows by.
_ANALYSES = {
    "Pfam": r"PF\d{5}",
    "NCBIfam": r"(NF\d{6}|TIGR\d{5})(\.\d+)?",
    "PANTHER": r"PTHR\d{5}(:SF\d+)?",
    "SMART": r"SM\d{5}",
    "Hamap": r"MF_\d{5}(_[AB])?",
    "PIRSF": r"PIRSF\d{6}",
}


class Blast6(Writer):
    def add(self, results: Results) -> bytes:
        records, hits = results.evidence().listed_alignments()
        ids = [results.records[record].id for record in records.tolist()]
        return tab_separated_columns([ids, *hits.columns(*_BLAST_COLUMNS)])


class Regions(Writer):
    def start(self) -> bytes:
        return (
            b"record\tid\tfamily\tfamily_name\tstart\tend\tconfidence\tapproximate\tevalue\tneighbour\t"
            b"identity\tsample\tcontig\tcontig_start\tcontig_end\tstrand\n"
        )

    def add(self, results: Results) -> bytes:
        return tab_separated(_region_row(each, region) for each in results for region in each.regions)


def _region_row(prediction: Prediction, region: Region) -> tuple:
    row, nearest = prediction.row, next(iter(region.neighbours), None)
    spans = region_spans(prediction.record, region.start, region.end)
    return (
        *(row.record, row.id, region.family, region.family_name, region.start, region.end, region.confidence),
        *("true" if region.approximate else "false", evalue_of(region)),
        *((nearest.id, nearest.identity) if nearest else (None, None)),
        *(row.sample, row.contig),
        *((min(spans)[0], max(spans)[1]) if spans else (None, None)),
        row.strand,
    )


def evalue_of(region: Region) -> float | None:
    """That of the family's profile, or else of the nearest neighbour."""
    match = region.profile or next(iter(region.neighbours), None)
    return match.evalue if match else None


class InterProScan(Writer):
    """Its fifteen columns, as with `--goterms --pathways`."""

    def add(self, results: Results) -> bytes:
        rows = []
        for prediction in (each for each in results if each.regions):
            record, families = prediction.record, {each.id: each for each in prediction.answer.families}
            digest = hashlib.md5(record.sequence.encode(), usedforsecurity=False).hexdigest()
            for region in prediction.regions:
                family = (
                    families.get(region.family)
                    or self.model.families[self.model.family_numbers[region.family]]
                )
                notes, evalue = dict(family.annotations), evalue_of(region)
                rows.append(
                    (
                        *(record.id, digest, record.length, _analysis(family.id), family.id),
                        *(family.description or family.name or None, region.start, region.end),
                        *(None if evalue is None else _score(evalue), "T", self._date),
                        *(notes.get("interpro") or None, notes.get("interpro_name") or None),
                        *(notes.get("go", "").replace(";", "|") or None, None),
                    )
                )
        return tab_separated(rows)

    @cached_property
    def _date(self) -> str:
        return f"{self.run.date or datetime.datetime.now(datetime.UTC):%d-%m-%Y}"


@lru_cache(maxsize=1 << 15)
def _analysis(family: str) -> str:
    return next((name for name, pattern in _ANALYSES.items() if re.fullmatch(pattern, family)), "RatVec")


def _score(evalue: float) -> str:
    """As Java writes it: 3.1E-52, 2.0E-5."""
    digits, _, exponent = f"{evalue:.1E}".partition("E")
    return f"{digits}E{int(exponent)}" if 0 < evalue < 1e-3 else f"{evalue}"
