"""A reference as arrays."""

import numpy as np
import orjson

from classifier.core.ragged import offsets
from classifier.core.references import Family, Reference
from classifier.core.sequences import Sequences
from classifier.model.proteins import DOMAIN, Proteins


def arrange(reference: Reference) -> tuple[Proteins, list[Family]]:
    """In an order that does not depend on the order of the input. A range is the whole protein if unknown."""
    proteins = sorted(reference.proteins, key=lambda p: (sorted(p.families), p.sequence, p.id))
    used = {label.family for protein in proteins for label in protein.labels} | set(reference.hmms)
    for name in list(used):
        while (name := reference.families.get(name, Family(name)).parent) and name not in used:
            used.add(name)
    names = sorted(used)
    numbers = {name: number for number, name in enumerate(names)}
    sets: dict[frozenset[str], int] = {}
    domains = [
        (numbers[family], max(start - 1, 0), end or len(protein.sequence), end > 0, False, False)
        for protein in proteins
        for family, start, end in protein.labels
    ]
    arranged = Proteins(
        Sequences.of([protein.id for protein in proteins]),
        Sequences.of([protein.sequence for protein in proteins]),
        Sequences.of([orjson.dumps(dict(p.annotations)).decode() if p.annotations else "" for p in proteins]),
        np.array(domains, DOMAIN),
        offsets([len(protein.labels) for protein in proteins]),
        np.array([sets.setdefault(frozenset(p.families), len(sets)) for p in proteins], np.int32),
    )
    return arranged, [reference.families.get(name, Family(name)) for name in names]
