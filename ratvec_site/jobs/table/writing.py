"""Making the table of one chunk, and joining those of a job."""

import io
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import cache
from operator import attrgetter
from typing import IO

import numpy as np
import orjson

from classifier.core.references import Family
from classifier.output import twins
from classifier.output.formats import FORMATS
from classifier.output.predictions import Answer, Row
from classifier.output.results import Results
from ratvec_site.jobs.table import layout
from ratvec_site.jobs.table.layout import FACETS, KEYS, LINK, NUMBERS, PERHAPS, RANKED, STATUSES, Term
from ratvec_site.jobs.table.reading import Table

_NUMBER = re.compile(r"0*([0-9]+)")

Known = dict[str, tuple[int, Term]]  # A facet's terms and their numbers, by id.


def build(results: Results) -> bytes:
    rows, answers = results.rows(), results.answers()
    descriptions = [record.description for record in results.records]
    texts = list(map(_text, rows, answers, descriptions))
    lines = [orjson.dumps((*row, description)) for row, description in zip(rows, descriptions, strict=True)]
    keys = np.zeros(len(rows), KEYS)
    keys["text_end"] = np.cumsum(list(map(len, texts)))
    keys["json_end"] = np.cumsum(list(map(len, lines)))
    keys["status"] = [STATUSES.index(row.status) for row in rows]
    for name in NUMBERS:
        keys[name] = np.array(list(map(attrgetter(name), rows)), float)
    sections = {
        "text": b"".join(texts),
        "json": b"".join(lines),
        "tsv": b"".join(FORMATS["tsv"].write([results])).partition(b"\n")[2],
    }
    for name in RANKED:
        cells = map(_shown_names, answers) if name == "family" else map(attrgetter(name), rows)
        sections[f"order.{name}"] = order = b"".join(map(cache(_natural), cells))
        keys[name] = _ranks(order)
    sections["keys"] = keys.tobytes()
    sketches = twins.sketch([record.sequence for record in results.records])
    sections["sketches"] = sketches.tobytes()
    for facet, links in _links(results).items():
        known: Known = {}
        numbered = [(row, _number(known, term), confidence) for row, term, confidence in links]
        sections[f"links.{facet}"] = np.array(numbered, LINK).tobytes()
        sections[f"terms.{facet}"] = _packed(known)
    several = len({row.sample for row in rows}) > 1
    sections["links.twin"] = _twins(sketches, keys, sections["links.family"]) if several else b""
    layout.write(file := io.BytesIO(), {name: io.BytesIO(s) for name, s in sections.items()}, Row._fields)
    return file.getvalue()


def merge(tables: Iterable[Table], file: IO[bytes], scratch: Callable[[], IO[bytes]]) -> None:
    """Each section grows in a scratch file, so memory holds only the terms and the keys."""
    with ExitStack() as stack:
        sections: dict[str, IO[bytes]] = defaultdict(lambda: stack.enter_context(scratch()))
        terms: dict[str, Known] = {facet: {} for facet in FACETS}
        joined = bytearray()
        for table in tables:
            for name, known in terms.items():
                facet = table.facet(name)
                links = facet.links.copy()
                links["row"] += len(joined) // KEYS.itemsize
                numbers = [_number(known, term) for term in facet.terms]
                links["term"] = np.array(numbers, int)[links["term"]]
                sections[f"links.{name}"].write(links.tobytes())
            keys = table.keys.copy()
            keys["text_end"] += sections["text"].tell()
            keys["json_end"] += sections["json"].tell()
            joined += keys.tobytes()
            for name in ("text", "json", "tsv", "sketches", *(f"order.{name}" for name in RANKED)):
                sections[name].write(table.section(name))
        for name in RANKED:
            (order := sections.pop(f"order.{name}")).seek(0)
            np.frombuffer(joined, KEYS)[name] = _ranks(order.read())
        sections["keys"].write(joined)
        stored, twin_links = sections.pop("sketches"), sections["links.twin"]
        if len(terms["sample"]) > 1:
            stored.flush()
            sections["links.family"].seek(0)
            sketches = np.memmap(stored, np.uint32, "r").reshape(-1, twins.BINS)
            twin_links.write(_twins(sketches, np.frombuffer(joined, KEYS), sections["links.family"].read()))
        for name, known in terms.items():
            sections[f"terms.{name}"].write(_packed(known))
        layout.write(file, sections, Row._fields)


def _twins(sketches: np.ndarray, keys: np.ndarray, family_links: bytes) -> bytes:
    own = np.frombuffer(family_links, LINK)
    rows, families = twins.lacking(twins.group(sketches, np.array(keys["length"])), own["row"], own["term"])
    links = np.zeros(len(rows), LINK)
    links["row"], links["term"] = rows, families
    # One that equals a reference protein is in no doubt: KPC-3 does not nearly have its twin's KPC-2.
    return links[~((keys["identity"] == 100) & (keys["coverage"] == 100))[rows]].tobytes()


def _number(known: Known, term: Term) -> int:
    return known.setdefault(term.id, (len(known), term))[0]


def _packed(known: Known) -> bytes:
    return orjson.dumps([tuple(term) for _, term in known.values()])


def _text(row: Row, answer: Answer, description: str) -> bytes:
    guessed = [] if answer.families else [family for family, own in answer.contenders if own >= PERHAPS]
    words = row.id, description, row.neighbour, row.contig, *map(layout.label, guessed)
    return f"{' '.join(filter(None, words))}\n".casefold().encode()


def _shown_names(answer: Answer) -> str:
    return " ".join(map(layout.label, answer.families))


def _natural(cell: str | None) -> bytes:
    """A line that sorts gene_2 before gene_10: each number is led by its length."""
    spelt = _NUMBER.sub(lambda number: f"0{chr(32 + len(number[1]))}{number[1]}", (cell or "").casefold())
    return f"{spelt}\n".encode()


def _ranks(order: bytes) -> np.ndarray:
    lines = order.split(b"\n")[:-1]
    ranks = {line: rank for rank, line in enumerate(sorted(dict.fromkeys(lines)))} | {b"": np.nan}
    return np.fromiter(map(ranks.__getitem__, lines), np.float32, len(lines))


def _links(results: Results) -> dict[str, list[tuple[int, Term, float]]]:
    names = results.model.terms
    entries: dict[str, str] = {}  # The names of InterPro's, which come with the families.

    def term(family: Family) -> Term:
        notes = dict(family.annotations)
        entries[notes.get("interpro", "")] = notes.get("interpro_name", "")
        return Term(family.id, family.name, family.description)

    def terms(row: Row, answer: Answer) -> Iterator[tuple[str, Term, float]]:
        for family, confidence in zip(answer.families, answer.confidences, strict=True):
            yield "family", term(family), confidence
        for family, confidence in answer.contenders:
            yield "contender", term(family), confidence
        for clan in answer.clans:
            yield "clan", Term(clan), 0
        for facet in ("product", "sample", "note"):
            if cell := getattr(row, facet):
                yield facet, Term(cell), 0
        for facet in ("go", "ec", "interpro"):
            for id in filter(None, (getattr(row, facet) or "").split(";")):
                yield facet, Term(id, names.get(id) or entries.get(id, "")), 0

    links: dict[str, list[tuple[int, Term, float]]] = {facet: [] for facet in FACETS}
    for index, (row, answer) in enumerate(zip(results.rows(), results.answers(), strict=True)):
        for facet, found, confidence in terms(row, answer):
            links[facet].append((index, found, confidence))
    return links
