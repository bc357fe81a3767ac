import random

import numpy as np
import pytest

from classifier import classify_records
from classifier.core.options import Options
from classifier.core.records import Record
from classifier.core.references import Family, Label, Protein, Reference
from classifier.core.sequences import AMINO_ACIDS
from classifier.methods import transfer
from classifier.methods.building import build
from classifier.methods.classifying import classify_batch
from classifier.output import functions

draw = random.Random(0)


def mutated(sequence, share):
    places = set(draw.sample(range(len(sequence)), round(share * len(sequence))))
    return "".join(
        draw.choice(AMINO_ACIDS.replace(r, "")) if p in places else r for p, r in enumerate(sequence)
    )


ANCESTORS = {f"PF0000{number}": "".join(draw.choices(AMINO_ACIDS, k=200)) for number in range(4)}
# Kinds of one family are about 55% identical. They share one GO term, and no product or EC number.
KINDS = {(family, kind): mutated(own, 0.25) for family, own in ANCESTORS.items() for kind in range(12)}


@pytest.fixture(scope="module")
def model():
    proteins = [
        Protein(
            f"{family}-{kind}-{copy}",
            mutated(sequence, 0.05),
            (Label(family),),
            (
                ("product", f"Enzyme {kind}"),
                ("ec", f"1.1.1.{kind}"),
                ("go", f"GO:0000002;GO:1{kind:03}{copy:03}" if kind > 2 else "GO:0000002"),
            ),
        )
        for (family, kind), sequence in KINDS.items()
        for copy in range(4 if kind < 3 else 1)
    ]
    notes = ("go", "GO:0000001"), ("interpro", "IPR000001"), ("interpro_name", "Entry")
    families = {
        "PF00000": Family("PF00000", "ABC_tran", "ABC transporter", parent="wide", annotations=notes),
        "wide": Family("wide", annotations=(("ec", "1.-.-.-"),)),
    }
    return build(Reference(proteins, families, terms={"GO:0000002": "second"}))


def test_each_kind_is_passed_on_only_as_far_as_it_holds(model):
    near, far = classify_records(
        model, [mutated(KINDS["PF00000", 1], 0.02), mutated(ANCESTORS["PF00000"], 0.25)]
    )
    assert (near.row.product, near.row.ec) == ("Enzyme 1", "1.-.-.-;1.1.1.1")
    assert (far.row.product, far.row.ec) == ("ABC transporter domain protein", "1.-.-.-")
    assert (
        (near.row.go, near.row.interpro)
        == (far.row.go, far.row.interpro)
        == ("GO:0000001;GO:0000002", "IPR000001")
    )
    assert all(
        functions.learnt(model)[kind]["precision"] >= transfer.PRECISION for kind in functions.PASSED_ON
    )
    assert functions.sources(model, near) == [
        ("product", "Enzyme 1", "", near.row.neighbour, True),
        ("go", "GO:0000001", "", "PF00000", False),
        ("go", "GO:0000002", "second", near.row.neighbour, True),
        ("ec", "1.-.-.-", "", "wide", False),
        ("ec", "1.1.1.1", "", near.row.neighbour, True),
        ("interpro", "IPR000001", "Entry", "PF00000", False),
    ]


def test_a_term_of_one_protein_alone_goes_only_to_its_twins(model):
    own = next(p.sequence for p in model.reference().proteins if p.id == "PF00001-5-0")
    twin, relative = classify_records(model, [mutated(own, 0.03), mutated(own, 0.2)])
    assert (twin.row.go, relative.row.go) == ("GO:0000002;GO:1005000", "GO:0000002")


def test_a_shared_part_or_a_refused_call_passes_nothing_on(model):
    own = KINDS["PF00000", 1]
    [fused] = classify_records(model, [own + "".join(draw.choices(AMINO_ACIDS, k=400))])
    assert (fused.row.family, fused.row.product) == ("PF00000", "ABC transporter domain protein")
    [refused] = classify_records(model, [own], min_identity=99)
    assert (refused.row.status, refused.row.product, refused.row.go) == ("unassigned", None, None)


def test_the_inputs_own_product_comes_first(model):
    record = Record(1, "a", "", KINDS["PF00000", 1], 200, product="Named by its genome")
    [prediction] = classify_batch(model, [record], Options())
    assert functions.sources(model, prediction)[0] == ("product", "Named by its genome", "", "", False)


def test_a_tiny_reference_passes_on_to_close_relatives():
    products = "Ligase", "hypothetical protein", "Pump"
    proteins = [
        Protein(family, own, (Label(family),), (("product", product),))
        for (family, own), product in zip(ANCESTORS.items(), products, strict=False)
    ]
    tiny = build(Reference(proteins))
    queries = [proteins[0].sequence, mutated(proteins[0].sequence, 0.05), proteins[1].sequence]
    assert [each.row.product for each in classify_records(tiny, queries)] == ["Ligase", "Ligase", None]
    assert functions.learnt(tiny) == {"product": {"closeness": 0.8, "precision": None, "count": 0}}


def test_near_twins_do_not_pay_for_distant_neighbours():
    cases = [(0.98, 1, 1)] * 2000 + [(0.6, right, 1) for right in (0, 1) * 50]
    assert transfer._threshold(np.array(cases, transfer._CASE)) > 0.6
    alleles = [(0.99, 0, 1)] * 100
    assert transfer._threshold(np.array(alleles, transfer._CASE)) == 1


@pytest.mark.parametrize(
    ("family", "product"),
    [
        (Family("PF00069", "Pkinase", "Protein kinase domain"), "Protein kinase domain protein"),
        (Family("PF00181", "Ribosomal_L2", "Ribosomal protein L2"), "Ribosomal protein L2"),
        (Family("PF01906", "DUF74", "Domain of unknown function (DUF74)"), "DUF74 domain protein"),
        (Family("trxA", "Thioredoxin"), "Thioredoxin family protein"),
        (Family("blaTEM", "x", annotations=(("product", "TEM beta-lactamase"),)), "TEM beta-lactamase"),
        (Family("OG0000001"), ""),
    ],
    ids=lambda value: getattr(value, "id", ""),
)
def test_a_familys_product(family, product):
    assert functions._product(family) == product
