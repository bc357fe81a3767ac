"""One chunk's part of a table. It works on whole columns, since it must keep up with the search."""

import io
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain

import numpy as np
import orjson

from classifier.output import lookalikes
from classifier.output.formats import FORMATS
from classifier.output.predictions import Answer
from classifier.output.results import Results
from classifier.output.rows import Table
from ratvec_site.jobs.table import layout
from ratvec_site.jobs.table.layout import KEYS, LINK, NUMBERS, PERHAPS, RANKED, STATUSES, label

_NUMBER = re.compile(r"([0-9]+)")

Sections = Iterator[tuple[str, bytes]]


def build(results: Results, sketched: bool) -> bytes:
    """Only `merge` reads it. Sketches are needed if the job has several samples."""
    columns, answers = results.table(), results.answers()
    descriptions = [record.description for record in results.records]
    texts = _texts(columns, answers, descriptions)
    lines = list(map(orjson.dumps, zip(*columns.values(), descriptions, strict=True)))
    keys = np.zeros(len(lines), KEYS)
    keys["text_end"] = np.cumsum(list(map(len, texts)))
    keys["json_end"] = np.cumsum(list(map(len, lines)))
    keys["status"] = list(map(STATUSES.index, columns["status"]))
    for name in NUMBERS:
        keys[name] = np.array(columns[name], float)
    sequences = [record.sequence for record in results.records]
    shown = columns | {"family": [" ".join(map(label, answer.families)) for answer in answers]}
    sections = {
        "text": b"".join(texts),
        "json": b"".join(lines),
        "tsv": FORMATS["tsv"].writer(results.model).add(results),
        "keys": keys.tobytes(),
        "sketches": lookalikes.sketch(sequences).tobytes() if sketched else b"",
        **{f"order.{name}": _natural(shown[name]) for name in RANKED},
        **dict(_facets(columns, answers, results.model.terms)),
    }
    layout.write(file := io.BytesIO(), {name: io.BytesIO(each) for name, each in sections.items()})
    return file.getvalue()


def _texts(columns: Table, answers: list[Answer], descriptions: list[str]) -> list[bytes]:
    guesses = map(_guessed, answers)
    words = zip(columns["id"], descriptions, columns["neighbour"], columns["contig"], guesses, strict=True)
    return [f"{' '.join(filter(None, each))}\n".casefold().encode() for each in words]


def _guessed(answer: Answer) -> str:
    contenders = () if answer.families else answer.contenders
    return " ".join([label(family) for family, confidence in contenders if confidence >= PERHAPS])


def _natural(cells: Sequence[str | None]) -> bytes:
    """A line for each, which sorts gene_2 before gene_10: a number is led by its length."""
    distinct = dict.fromkeys(cells)
    parts = _NUMBER.split("".join([f"{cell or ''}\n" for cell in distinct]).casefold())
    numbers = [digits.lstrip("0") for digits in parts[1::2]]
    parts[1::2] = [f"0{chr(32 + len(number))}{number}" for number in numbers]
    lines = dict(zip(distinct, "".join(parts).split("\n")[:-1], strict=True))
    return "\n".join([*map(lines.__getitem__, cells), ""]).encode()


def _facets(columns: Table, answers: list[Answer], names: Mapping[str, str]) -> Sections:
    """`names` are those of GO terms and EC numbers."""
    assigned = [[family.id for family in answer.families] for answer in answers]
    weighed = [[family.id for family, _ in answer.contenders] for answer in answers]
    families = {family.id: family for answer in answers for family in answer.families}
    contenders = [each for answer in answers for each in answer.contenders]
    families |= {family.id: family for family, _ in contenders}
    described = {id: (family.name, family.description) for id, family in families.items()}
    yield from _facet("family", assigned, described, [own for each in answers for own in each.confidences])
    yield from _facet("contender", weighed, described, [own for _, own in contenders])
    yield from _facet("clan", [answer.clans for answer in answers], {})
    for name in ("product", "sample", "note"):
        yield from _facet(name, [(cell,) if cell else () for cell in columns[name]], {})
    notes = (dict(family.annotations) for family in families.values())
    entries = {each.get("interpro", ""): each.get("interpro_name", "") for each in notes}
    for name in ("go", "ec", "interpro"):
        split: dict[str | None, list[str]] = {
            cell: cell.split(";") if cell else [] for cell in set(columns[name])
        }
        ids = set(chain.from_iterable(split.values()))
        named = {id: (names.get(id) or entries.get(id, ""), "") for id in ids}
        yield from _facet(name, list(map(split.__getitem__, columns[name])), named)


def _facet(
    name: str,
    of_rows: Sequence[Sequence[str]],
    described: Mapping[str, tuple[str, str]],
    confidences: Sequence[float] | float = 0,
) -> Sections:
    """From each row's ids, and the names and descriptions of those that have any."""
    ids = list(chain.from_iterable(of_rows))
    numbers = {id: number for number, id in enumerate(dict.fromkeys(ids))}
    links = np.zeros(len(ids), LINK)
    links["row"] = np.repeat(np.arange(len(of_rows)), list(map(len, of_rows)))
    links["term"], links["confidence"] = list(map(numbers.__getitem__, ids)), confidences
    yield f"links.{name}", links.tobytes()
    yield f"terms.{name}", orjson.dumps([(id, *described.get(id, ("", ""))) for id in numbers])
