"""References as labs have them: close classes, few members, parents, non-members and mistakes."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from classifier.core.references import Family, Label, Protein, Reference
from classifier.methods.building import build
from classifier.model import Model
from classifier.model.engines import Network
from classifier.reading.references import read_reference
from tests.classifier.made_up import family_of, mutated, noise, one, rows

CASES = Path(__file__).parents[1] / "inputs" / "cases"
# Twelve enzymes, each with five classes that are about 80% alike, and members that are 96% alike.
ENZYMES = [noise(200, 100 + number) for number in range(12)]
CLASSES = {
    f"e{n}c{c}": mutated(enzyme, 0.12, 10 * n + c) for n, enzyme in enumerate(ENZYMES) for c in range(5)
}


@pytest.fixture(scope="module")
def close_reference():
    return [p for name, own in CLASSES.items() for p in family_of(name, own, 8, share=0.02)]


@pytest.fixture(scope="module")
def close_model(close_reference):
    return build(Reference(close_reference))


@pytest.mark.parametrize("case", ["own-reference-unassigned", "short-or-repetitive-self-match"])
def test_a_model_knows_its_own_proteins(case):
    reference = read_reference([CASES / case / "proteins.faa"])
    found = rows(build(reference), [protein.sequence for protein in reference.proteins])
    assert [(r.family, r.neighbour, r.identity, r.confidence) for r in found] == [
        (";".join(p.families), p.id, 100, 1) for p in reference.proteins
    ]


@pytest.mark.parametrize("seed", range(2))
def test_any_model_knows_its_own_proteins(seed):
    random, base = np.random.default_rng(seed), noise(120, seed)
    odd = ["W", "MK", "X" * 40, "Q" * 300, "GPP" * 50, "MUZBO" * 9, base, base[1:], base[:-1], base * 3]
    sequences = {*odd, *(mutated(base, 0.01, number) for number in range(25))}
    proteins = [
        Protein(f"p{n}", each, tuple(Label(f"f{f}") for f in random.choice(9, random.integers(1, 3), False)))
        for n, each in enumerate(sorted(sequences))
    ]
    model = build(Reference(proteins))
    for protein in proteins:
        found = one(model, protein.sequence)
        assert {family.id for family in found.answer.families} == set(protein.families)
        assert found.row.neighbour == found.neighbours[0].id == protein.id


def test_close_classes_are_told_apart(close_model):
    found = rows(close_model, [mutated(own, 0.02, 77) for own in CLASSES.values()])
    assert [row.family for row in found] == list(CLASSES)


def test_the_network_teaches_what_the_rule_of_thumb_cannot_know(close_model):
    """That here, a protein which is about as far from several classes is of none."""
    sisters = [mutated(enzyme, 0.12, seed) for enzyme in ENZYMES for seed in (700, 701)]
    blank = close_model.engine.confidence._replace(family=Network.blank(), reach=np.zeros(1))
    learnt = close_model.engine.confidence._replace(reach=np.zeros(1))
    with_rule, with_network = (
        np.mean([row.confidence for row in rows(replace(close_model, engine=engine), sisters)])
        for engine in (close_model.engine._replace(confidence=each) for each in (blank, learnt))
    )
    assert with_rule > 0.55 and with_network < 0.3


def test_distant_homologues_are_not_members_of_a_tight_class(close_model):
    assert {row.status for row in rows(close_model, [mutated(own, 0.5, 3) for own in CLASSES.values()])} == {
        "unassigned"
    }


def test_homology_makes_no_member_of_a_class_of_unrelated_proteins():
    genes = [noise(250, 300 + number) for number in range(24)]
    proteins = [
        p for n, gene in enumerate(genes) for p in family_of(f"g{n}_", gene, 2, [f"drug{n % 3}"], 0.1)
    ]
    model = build(Reference(proteins))
    assert all(row.family for row in rows(model, [mutated(gene, 0.2, 1) for gene in genes]))
    distant = rows(model, [mutated(gene, 0.65, 1) for gene in genes])
    assert any(row.neighbour for row in distant) and not any(row.family for row in distant)


def test_more_proteins_change_few_other_calls(close_model, close_reference):
    queries = [mutated(own, share, 9) for own in CLASSES.values() for share in (0.02, 0.05, 0.08, 0.12, 0.2)]
    larger = build(Reference(close_reference + family_of("new", noise(200, 999), 5, share=0.02)))
    before, after = (rows(model, queries) for model in (close_model, larger))
    assert sum(old.family != new.family for old, new in zip(before, after, strict=True)) <= 6


def test_classes_of_one_to_three_members_are_assigned():
    ancestors = [noise(180, 500 + number) for number in range(60)]
    model = build(Reference([p for n, a in enumerate(ancestors) for p in family_of(f"f{n}_", a, 1 + n % 3)]))
    assert [row.family for row in rows(model, [mutated(a, 0.3, 1) for a in ancestors])] == [
        f"f{n}_" for n in range(60)
    ]


def test_a_relative_gets_all_of_a_proteins_hundred_families():
    ancestors = [noise(200, 700 + number) for number in range(4)]
    labels = [[f"t{number}_{each}" for each in range(100)] for number in range(4)]
    model = build(
        Reference([p for n, a in enumerate(ancestors) for p in family_of(f"f{n}_", a, 3, labels[n], 0.05)])
    )
    found = rows(model, [mutated(ancestor, 0.05, 1) for ancestor in ancestors])
    assert [set(row.family.split(";")) for row in found] == list(map(set, labels))


def test_sisters_that_cannot_be_told_apart_give_their_parent():
    ancestor, other = noise(250, 1), noise(250, 2)
    sisters = {name: mutated(ancestor, 0.1, seed) for seed, name in enumerate(("left", "right"))}
    proteins = [
        p for name, own in (*sisters.items(), ("other", other)) for p in family_of(name, own, 4, share=0.02)
    ]
    families = {name: Family(name, parent="both") for name in sisters} | {
        "both": Family("both", "The parent")
    }
    model = build(Reference(proteins, families))
    model.validate()
    assert one(model, mutated(sisters["left"], 0.02, 50)).row.family == "left"
    between = one(model, "".join(pair[n % 2] for n, pair in enumerate(zip(*sisters.values(), strict=True))))
    assert (between.row.family, between.row.family_name, between.row.nearest_family) == (
        "both",
        "The parent",
        "both",
    )
    assert {family.id for family, _ in between.answer.contenders} == set(sisters)
    assert between.regions[0].neighbours[0].id == between.row.neighbour


def test_a_class_in_doubt_gives_way_to_its_parent_even_with_no_sister_in_sight():
    ancestor = noise(120, 1)
    proteins = [*family_of("only", ancestor, 2, share=0.02), *family_of("other", noise(120, 2), 2)]
    queries = [mutated(ancestor, share, 9 + n) for n, share in enumerate(np.linspace(0.5, 0.8, 300))]
    plain, nested = (
        rows(build(Reference(proteins, families)), queries)
        for families in ({}, {"only": Family("only", parent="wide"), "wide": Family("wide")})
    )
    answers = {
        (row.confidence >= 0.85, other.family)
        for row, other in zip(plain, nested, strict=True)
        if row.confidence and row.confidence >= 0.75
    }
    assert answers == {(True, "only"), (False, "wide")}


def test_a_clan_is_reported_where_the_family_is_in_doubt():
    ancestor = noise(250, 1)
    sisters = {f"s{seed}": mutated(ancestor, 0.1, seed) for seed in range(2)}
    proteins = [p for name, own in sisters.items() for p in family_of(name, own, 4, share=0.02)]
    model = build(Reference(proteins, {name: Family(name, clan="CL0001") for name in sisters}))
    doubtful, stranger = rows(model, [ancestor, noise(250, 8)], min_confidence=0.95)
    assert (doubtful.family, doubtful.clan, stranger.clan) == (None, "CL0001", None)


def test_a_known_non_member_speaks_for_its_relatives(tmp_path):
    gene = noise(250, 1)
    housekeeping, members = mutated(gene, 0.35, 1), family_of("resistant", gene, 4, share=0.1)
    query = mutated(housekeeping, 0.1, 2)
    assert one(build(Reference(members)), query).row.family == "resistant"
    reference = Reference([*members, Protein("housekeeping", housekeeping, ())])
    build(reference).save(tmp_path / "model")
    (model := Model.open(tmp_path / "model")).validate()
    assert set(model.reference().proteins) == set(reference.proteins)
    for row in rows(model, [query, housekeeping]):
        assert (row.status, row.nearest_family, row.neighbour) == ("unassigned", None, "housekeeping")
        assert "no family" in row.note
    assert one(model, mutated(gene, 0.1, 3)).row.family == "resistant"


def test_a_mislabelled_duplicate_gives_its_relatives_nothing():
    ancestor = noise(200, 1)
    clean = family_of("a", ancestor, 14)
    wrong = clean.pop()._replace(labels=(Label("a"), Label("b")))
    model = build(Reference([*clean, wrong, *family_of("b", noise(200, 2), 6)]))
    assert {row.family for row in rows(model, [mutated(wrong.sequence, share) for share in (0.02, 0.2)])} == {
        "a"
    }
    assert set(one(model, wrong.sequence).row.family.split(";")) == {"a", "b"}
    assert f"b on {wrong.id}" in model.manifest["report"][0]


def test_a_shared_tag_decides_nothing():
    model = build(read_reference([CASES / "shared-tag" / "proteins.faa"]))
    queries = (CASES / "shared-tag" / "query.faa").read_text().split()[1::2]
    assert [row.status for row in rows(model, queries)] == ["unassigned"] * 2


def test_a_build_warns_of_classes_that_cannot_be_told_apart(close_model):
    proteins = [
        p._replace(labels=(Label("ab"[n % 2]),)) for n, p in enumerate(family_of("p", noise(200), 80))
    ]
    assert "cannot be told apart" in build(Reference(proteins)).manifest["report"][0]
    assert close_model.manifest["report"] == []


@pytest.mark.parametrize(
    ("condition", "met", "missed"),
    [("min_identity", 70, 95), ("min_coverage", 40, 60), ("min_confidence", 0.5, 1)],
)
def test_users_set_their_own_conditions(condition, met, missed):
    ancestor = noise(200, 1)
    model, query = (
        build(Reference(family_of("a", ancestor, 3, share=0.1))),
        mutated(ancestor, 0.1, 7) + noise(200, 2),
    )
    yes, no = (one(model, query, **{condition: value}) for value in (met, missed))
    assert (yes.row.family, no.row.family, no.regions, no.row.nearest_family) == ("a", None, [], "a")
