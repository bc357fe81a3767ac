"""A job's table from the parts of its chunks, with what takes all rows to know: ranks and twins."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from typing import IO

import numpy as np
import orjson

from classifier.output import lookalikes
from ratvec_site.jobs.table import layout
from ratvec_site.jobs.table.layout import FACETS, KEYS, LINK, RANKED
from ratvec_site.jobs.table.reading import Table


def merge(parts: Iterable[Table], file: IO[bytes], scratch: Callable[[], IO[bytes]]) -> None:
    """Each section grows in a scratch file, so memory holds only the terms and the keys."""
    with ExitStack() as stack:
        sections: dict[str, IO[bytes]] = defaultdict(lambda: stack.enter_context(scratch()))
        terms: dict[str, dict[str, tuple[int, list[str]]]] = {facet: {} for facet in FACETS}  # By id.
        joined = bytearray()
        for part in parts:
            for name, known in terms.items():
                facet = part.facet(name)
                numbers = [known.setdefault(term[0], (len(known), term))[0] for term in facet.stored]
                links = facet.links.copy()
                links["row"] += len(joined) // KEYS.itemsize
                links["term"] = np.array(numbers, int)[links["term"]]
                sections[f"links.{name}"].write(links.tobytes())
            keys = part.keys.copy()
            keys["text_end"] += sections["text"].tell()
            keys["json_end"] += sections["json"].tell()
            joined += keys.tobytes()
            for name in ("text", "json", "tsv", "sketches", *(f"order.{name}" for name in RANKED)):
                sections[name].write(part.section(name))
        keys = np.frombuffer(joined, KEYS)
        for name in RANKED:
            keys[name] = _ranks(_content(sections.pop(f"order.{name}")))
        sections["keys"].write(joined)
        sketches, twin_links = sections.pop("sketches"), sections["links.twin"]
        if len(terms["sample"]) > 1:
            twin_links.write(_twins(sketches, keys, np.frombuffer(_content(sections["links.family"]), LINK)))
        for name, known in terms.items():
            sections[f"terms.{name}"].write(orjson.dumps([term for _, term in known.values()]))
        layout.write(file, sections)


def _content(section: IO[bytes]) -> bytes:
    section.seek(0)
    return section.read()


def _ranks(order: bytes) -> np.ndarray:
    lines = order.split(b"\n")[:-1]
    ranks = {line: rank for rank, line in enumerate(sorted(dict.fromkeys(lines)))} | {b"": np.nan}
    return np.fromiter(map(ranks.__getitem__, lines), np.float32, len(lines))


def _twins(sketches: IO[bytes], keys: np.ndarray, own: np.ndarray) -> bytes:
    sketches.flush()
    mapped = np.memmap(sketches, np.uint32, "r").reshape(-1, lookalikes.BINS)
    groups = lookalikes.group(mapped, np.array(keys["length"]))
    rows, families = lookalikes.lacking(groups, own["row"], own["term"])
    links = np.zeros(len(rows), LINK)
    links["row"], links["term"] = rows, families
    # One that equals a reference protein is in no doubt: KPC-3 does not nearly have its twin's KPC-2.
    return links[~((keys["identity"] == 100) & (keys["coverage"] == 100))[rows]].tobytes()
