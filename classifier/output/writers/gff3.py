"""GFF3: on the contig for a gene with a place, and otherwise on the protein."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from classifier.core.records import PSEUDOGENE, Record
from classifier.output.places import region_spans
from classifier.output.predictions import Prediction, Region
from classifier.output.writers import Run, Writer
from classifier.output.writers.evidence import evalue_of

if TYPE_CHECKING:
    from classifier.model import Model
    from classifier.output.results import Results

_RESERVED = re.compile(r"[%;=&,\x00-\x1f\x7f]")
_OUR_IDS = "match_", "contig_region_"


class Gff3(Writer):
    def __init__(self, model: Model, run: Run) -> None:
        super().__init__(model, run)
        self._samples: list[str] = []
        self._ids: set[str] = set()  # Of the current sample.
        self._circles: set[str] = set()

    def start(self) -> bytes:
        # No ##sequence-region lines: they are optional, and a repeated id would make them invalid.
        return f"##gff-version 3\n#!processor {self.program}\n#!model {self.model_name}\n".encode()

    def add(self, results: Results) -> bytes:
        return "".join([line for prediction in results for line in self._lines(prediction)]).encode()

    def _lines(self, prediction: Prediction) -> Iterator[str]:
        record = prediction.record
        gene = self._new_id(record) if record.contig else None
        if record.circle and record.contig not in self._circles:  # This lets a feature run past its end.
            self._circles.add(record.contig)
            attributes = f"ID=contig_region_{record.number};Is_circular=true"
            yield f"{_seqid(record.contig)}\tRatVec\tregion\t1\t{record.circle}\t.\t.\t.\t{attributes}\n"
        if gene:
            yield from _gene_lines(prediction, gene)
        for number, region in enumerate(prediction.regions, 1):
            spans = region_spans(record, region.start, region.end) if gene else [(region.start, region.end)]
            yield from _region_lines(record, number, region, spans, gene)

    def _new_id(self, record: Record) -> str:
        """The protein's id, made unique in the file without remembering every sample's."""
        if self._samples[-1:] != [record.sample]:
            self._samples.append(record.sample)
            self._ids.clear()
        id = f"{record.sample}:{record.id}" if len(self._samples) > 1 else record.id
        while id in self._ids or id.startswith(_OUR_IDS):
            id = f"{record.number}:{id}"
        self._ids.add(id)
        return id


def _gene_lines(prediction: Prediction, id: str) -> Iterator[str]:
    record, row, answer = prediction.record, prediction.row, prediction.answer
    seqid, spans, forward = _seqid(record.contig), record.spans, record.strand != "-"
    left, right = (end in record.partial for end in ("53" if forward else "35"))
    attributes = _attributes(
        Name=record.id,
        product=row.product or (record.description if record.source in ("GenBank", "EMBL", "GFF3") else None),
        family=[family.id for family in answer.families],
        family_name=[family.name or "-" for family in answer.families] if row.family_name else None,
        family_confidence=_split(row.family_confidence),
        clan=_split(row.clan),
        Ontology_term=_split(row.go),
        Dbxref=[f"InterPro:{entry}" for entry in _split(row.interpro)],
        ec_number=_split(row.ec),
        transl_table=record.code,
        partial=record.partial and f"{left:d}{right:d}",
        pseudo=record.note.startswith(PSEUDOGENE) and "true",
        status=row.status,
        Note=record.note,
        sample=record.sample,
        record=record.number,
    )
    # GFF3 reads a gene's parts in order along the contig. Those of a gene spliced otherwise stand apart.
    in_order = all(a < b for a, b in pairwise(spans if forward else spans[::-1]))
    phase = record.phase
    for number, (start, end) in enumerate(spans):
        own = _escaped(id if in_order or not number else f"match_{record.number}_part{number + 1}")
        yield (
            f"{seqid}\t{record.source or 'Prodigal'}\tCDS\t{start}\t{end}\t.\t{record.strand}\t{phase}\t"
            f"ID={own};{attributes}\n"
        )
        phase = (phase - (end - start + 1)) % 3


def _region_lines(
    record: Record, number: int, region: Region, spans: list[tuple[int, int]], gene: str | None
) -> Iterator[str]:
    evalue = evalue_of(region)
    attributes = _attributes(
        ID=f"match_{record.number}_{number}",
        Name=region.family,
        family_name=region.family_name,
        neighbour=region.neighbours and region.neighbours[0].id,
        confidence=f"{region.confidence}",
        record=record.number,
        approximate=region.approximate and "true",
        cds=gene,
        residues=gene and f"{region.start}-{region.end}",
        sample=record.sample,
    )
    for start, end in spans:
        yield (
            f"{_seqid(record.contig or record.id)}\tRatVec\tprotein_match\t{start}\t{end}\t"
            f"{'.' if evalue is None else evalue}\t{record.strand or '.'}\t.\t{attributes}\n"
        )


def _attributes(**values: Any) -> str:
    return ";".join(
        [
            f"{name}={','.join(map(_escaped, value)) if isinstance(value, list) else _escaped(f'{value}')}"
            for name, value in values.items()
            if value
        ]
    )


def _split(cell: str | None) -> list[str]:
    return cell.split(";") if cell else []


def _escaped(value: str) -> str:
    return _RESERVED.sub(_percent, value)


def _percent(found: re.Match[str]) -> str:
    return f"%{ord(found[0]):02X}"


@lru_cache(maxsize=1)
def _seqid(name: str) -> str:
    return quote(name, safe=":^*$@!+?|").replace("~", "%7E")
