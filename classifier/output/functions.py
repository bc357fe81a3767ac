"""What a protein probably does: what its families say, and what a close enough neighbour passes on.

How close is enough is learnt for each model and kind (`methods.transfer`), and stands in its manifest.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from operator import itemgetter
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from classifier.core.references import Family
from classifier.model import Model
from classifier.model.proteins import Proteins
from classifier.output.grouping import grouped
from classifier.output.predictions import Prediction, joined

PASSED_ON = "product", "go", "ec"
_TERMS = "go", "ec", "interpro"
_SIGNIFICANT = 1e-3
_ALL_BUT_IDENTICAL = 0.9  # The closeness from which a neighbour's own word is enough.
_LONGEST_PRODUCT = 80  # A longer description is a sentence.
_MOST_CACHED = 100_000

_SAYS_NOTHING = re.compile(
    r"(?i)(?:(?:conserved|putative) )?(?:hypothetical|uncharacteri[sz]ed|unnamed|unknown|predicted protein$)"
)
_DUF = re.compile(r"(?i)DUF\d")
_PFAM = re.compile(r"PF[0-9]{5}")
# These two are given lower case, since a search that ignores case is several times slower.
_UNKNOWN_FUNCTION = re.compile(r"un(?:known function|characteri[sz]ed)")
_KIND_OF_FAMILY = re.compile(
    r"(?:domain|family|repeats?|motif|fold|region|finger|barrel)(?: \S{1,4}| \(.*\))?$"
)

Cells = tuple[str | None, str | None, str | None, str | None]  # product, go, ec and interpro.


class Statement(NamedTuple):
    """One value of a row, and where it came from."""

    kind: str  # product, go, ec or interpro.
    value: str
    name: str  # Of a GO term or an InterPro entry, where the model has it.
    source: str  # A family's id or the neighbour's. Empty if the input itself gave it.
    from_neighbour: bool = False


_of_families: WeakKeyDictionary[Model, dict[tuple[int, ...], Cells]] = WeakKeyDictionary()


def columns(
    model: Model, assigned: np.ndarray, nearest: np.ndarray, lengths: np.ndarray, products: Sequence[str]
) -> dict[str, Sequence]:
    """Of a batch, from its assigned calls, the hits that its rows name, and what its records say."""
    families = grouped(tuple(assigned["family"].tolist()), assigned["record"], len(products))
    cells = _cells_of_families(model, families)
    needed = {kind: each["closeness"] for kind, each in learnt(model).items()}
    close, starts = closeness(model.proteins, nearest, lengths), model.proteins.domain_starts
    # A member that did not earn the protein its family has no say on its function either.
    heard = np.isin(nearest["record"], assigned["record"])
    heard |= starts[nearest["target"]] == starts[nearest["target"] + 1]
    heard &= (close > 0) & (close >= min(needed.values(), default=np.inf))
    for (record, target), own in zip(
        nearest[heard][["record", "target"]].tolist(), close[heard].tolist(), strict=True
    ):
        theirs = on_offer(model, target, own).items()
        passed = {kind: text for kind, text in theirs if own >= needed.get(kind, np.inf)}
        product, go, ec, interpro = cells[record]
        product = passed["product"] if says_something(passed.get("product", "")) else product
        cells[record] = product, _union(go, passed.get("go")), _union(ec, passed.get("ec")), interpro
    product, go, ec, interpro = (list(map(itemgetter(place), cells)) for place in range(4))
    product = [own or ours for own, ours in zip(products, product, strict=True)]
    return {"product": product, "go": go, "ec": ec, "interpro": interpro}


def closeness(proteins: Proteins, hits: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The identical residues, as a share of the longer of the two proteins. A shared domain is not enough."""
    starts = proteins.sequences.starts
    longer = np.maximum(lengths[hits["record"]], starts[hits["target"] + 1] - starts[hits["target"]])
    share = hits["matches"] / longer
    return np.where((hits["evalue"] <= _SIGNIFICANT) | (share == 1), share, 0.0)


def on_offer(model: Model, neighbour: int, close: float, hidden: int = -1) -> dict[str, str]:
    """Its annotations, but only those GO terms that the relatives on either side of it in the model share.

    The rest are mostly what one study found in one organism. The protein `hidden` has no say.
    """
    notes, group = dict(model.annotations(neighbour)), model.proteins.representative
    for step in (-1, 1) if close < _ALL_BUT_IDENTICAL and "go" in notes else ():
        relative = neighbour + step * (1 + (neighbour + step == hidden))
        related = 0 <= relative < len(group) and group[relative] == group[neighbour]
        if related and (theirs := dict(model.annotations(relative)).get("go")):
            notes["go"] = ";".join(term for term in notes["go"].split(";") if term in theirs)
    return notes


def says_something(product: str) -> bool:
    return bool(product) and not _SAYS_NOTHING.match(product)


def learnt(model: Model) -> dict[str, dict]:
    """For each kind that its proteins have: the `closeness` needed, and the `precision` of `count` values."""
    return model.manifest["held_out"].get("functions", {})


def sources(model: Model, prediction: Prediction) -> list[Statement]:
    """One for each value of the row's cells, in their order."""
    row = prediction.row
    said = {
        (each.kind, each.value): each for each in reversed([*_said_by(model, prediction.answer.families)])
    }
    if prediction.record.product:
        said["product", prediction.record.product] = Statement("product", prediction.record.product, "", "")
    values = [("product", row.product)] if row.product else []
    values += [(kind, value) for kind in _TERMS for value in (getattr(row, kind) or "").split(";") if value]
    return [
        said.get((kind, value))
        or Statement(kind, value, model.terms.get(value, ""), row.neighbour or "", True)
        for kind, value in values
    ]


def _cells_of_families(model: Model, sets: list[tuple[int, ...]]) -> list[Cells]:
    known = _of_families.setdefault(model, {})
    if len(known) > _MOST_CACHED:
        _of_families[model] = {}  # Another thread may be reading the old one.
    for numbers in set(sets).difference(known):
        known[numbers] = _cells(_said_by(model, [model.families[number] for number in numbers]))
    return list(map(known.__getitem__, sets))


def _said_by(model: Model, families: Sequence[Family]) -> Iterator[Statement]:
    """The best product first. What holds for a class holds for the narrower ones under it."""
    products = [
        Statement("product", text, "", family.id) for family in families if (text := _product(family))
    ]
    if len(products) > 1:
        products.sort(key=lambda product: _is_unknown(product.value))
    yield from products
    seen = set()
    for family in families:
        while family.id not in seen:
            seen.add(family.id)
            notes = dict(family.annotations)
            for kind in _TERMS:
                for value in filter(None, notes.get(kind, "").split(";")):
                    name = (
                        notes.get("interpro_name", "") if kind == "interpro" else model.terms.get(value, "")
                    )
                    yield Statement(kind, value, name, family.id)
            if family.parent in model.family_numbers:
                family = model.families[model.family_numbers[family.parent]]


def _product(family: Family) -> str:
    notes = dict(family.annotations)
    if "product" in notes:
        return notes["product"]
    texts = family.description, notes.get("interpro_name", ""), family.name
    text = next((text for text in texts if 0 < len(text) <= _LONGEST_PRODUCT), "")
    if _is_unknown(text):
        text = family.name or text
    if not text or _KIND_OF_FAMILY.search(text.lower()):
        return text and f"{text} protein"
    if "protein" in text.lower():
        return text
    return f"{text} {'domain' if _PFAM.fullmatch(family.id) else 'family'} protein"


def _is_unknown(text: str) -> bool:
    return bool(_UNKNOWN_FUNCTION.search(text.lower()) or _DUF.match(text))


def _cells(statements: Iterable[Statement]) -> Cells:
    values: dict[str, dict[str, None]] = {"product": {}, "go": {}, "ec": {}, "interpro": {}}
    for statement in statements:
        values[statement.kind][statement.value] = None
    products, go, ec, interpro = values.values()
    return next(iter(products), None), joined(go), joined(ec), joined(interpro)


def _union(first: str | None, second: str | None) -> str | None:
    return (
        joined(dict.fromkeys(f"{first};{second}".split(";"))) if first and second else first or second or None
    )
