"""Where families lie, and the evidence for each place."""

from pathlib import Path

import numpy as np
import pytest
from Bio import SeqIO

from benchmarks.datasets import path_score
from classifier.core.options import Options
from classifier.core.references import Reference
from classifier.methods.building import build
from classifier.methods.classifying import classify_batch
from classifier.output.formats import FORMATS
from tests.classifier.made_up import mutated, noise, one, records, rows
from tests.classifier.test_alignments import BIOPYTHON

CASES = Path(__file__).parents[1] / "inputs" / "cases"


def case(name):
    return {record.id: str(record.seq) for record in SeqIO.parse(CASES / name / "proteins.faa", "fasta")}


@pytest.fixture(scope="module")
def strangers(small_reference, starter_reference):
    """Real proteins that the small model has not seen, of its families and of others."""
    seen, known = {p.id for p in small_reference.proteins}, set(small_reference.families)
    unseen = [p for p in starter_reference.proteins if p.id not in seen and "U" not in p.sequence]
    return [p for p in unseen if known & set(p.families)][:400] + unseen[::150]


def test_an_inserted_domain_cuts_its_host_in_two(small_model):
    regions = one(small_model, case("inserted-domain-lost")["trx_in_tpi"]).regions
    assert [region.family for region in regions] == ["PF00121", "PF00085", "PF00121"]
    assert (regions[1].start, regions[1].end) == pytest.approx((126, 234), abs=12)
    assert regions[0].end < regions[1].start + 5 and regions[2].start > regions[1].end - 5


def test_each_tandem_copy_is_a_region_of_one_family(starter_reference):
    wanted = {"PF00085", "PF00578"}  # Some proteins have a thioredoxin beside its sister AhpC-TSA.
    model = build(Reference([p for p in starter_reference.proteins if wanted & set(p.families)]))
    assert [region.family for region in one(model, case("tandem-copies")["trx_x5"]).regions] == [
        "PF00085"
    ] * 5


def test_a_giant_repeat_is_covered(small_model):
    regions = one(small_model, case("tandem-copies")["trx"] * 300, neighbours=1).regions
    assert [region.family for region in regions] == ["PF00085"] * 300


def test_short_exact_fragments_get_their_family(small_model, small_reference):
    labels = [
        (p, label) for p in small_reference.proteins for label in p.labels if label.end - label.start > 60
    ]
    found = rows(small_model, [p.sequence[label.start + 10 : label.start + 43] for p, label in labels])
    assert (
        np.mean([row.family == label.family for row, (_, label) in zip(found, labels, strict=True)]) >= 0.97
    )


def test_real_fragments_get_the_family_in_their_id_and_blast6_is_best_first(starter_reference):
    fragments = case("exact-fragments")
    families = [name.split("_")[1] for name in fragments]
    wanted = {*families, "PF01653"}  # The last is the ligases'.
    model = build(Reference([p for p in starter_reference.proteins if wanted & set(p.families)]))
    assert [row.family for row in rows(model, fragments.values())] == families
    lines = b"".join(
        FORMATS["blast6"].write([classify_batch(model, records(*case("best-hit-first").values()))])
    )
    bits = [float(line.split()[-1]) for line in lines.splitlines()]
    assert len(bits) == 5 and bits == sorted(bits, reverse=True)


@pytest.mark.parametrize("sensitive", [False, True])
def test_regions_are_valid_and_backed_and_neighbours_best_first(small_model, strangers, sensitive):
    sequences = [p.sequence for p in strangers]
    sequences += [
        a[: len(a) // 2] + b + a[len(a) // 2 :] for a, b in zip(sequences[::9], sequences[1::9], strict=False)
    ]
    predictions = list(classify_batch(small_model, records(*sequences), Options(sensitive=sensitive)))
    assert sum(len(each.regions) for each in predictions) > 300
    for each in predictions:
        for neighbours in (each.neighbours, *(region.neighbours for region in each.regions)):
            assert [hit.bits for hit in neighbours] == sorted((hit.bits for hit in neighbours), reverse=True)
            assert len({hit.number for hit in neighbours}) == len(neighbours)
        assert each.regions or all(hit.evalue <= 10 for hit in each.neighbours)
        assert (each.row.nearest_family is None) == (not each.neighbours) == (not each.vector.any())
        assert len(each.answer.confidences) == len({region.family for region in each.regions})
        for region in each.regions:
            first = region.neighbours[0]
            assert 1 <= region.start <= region.end <= each.row.length and region.family in first.families
            assert (
                2 * (min(region.end, first.query_end) - max(region.start, first.query_start) + 1)
                > region.end - region.start
            )


def test_shown_alignments_are_the_best_there_are(small_model, strangers):
    shares = []
    for each in classify_batch(small_model, records(*(p.sequence for p in strangers[:400:4]))):
        for hit in each.neighbours:
            ours, theirs = each.record.sequence, small_model.protein(hit.number).sequence.replace("U", "C")
            if (full := BIOPYTHON.score(ours, theirs)) >= 100:
                shares.append(path_score(ours, theirs, hit._asdict(), BIOPYTHON.substitution_matrix) / full)
    assert len(shares) > 100 and np.mean(np.array(shares) >= 0.8) > 0.99


def test_sensitive_finds_more_remote_members_and_their_right_families(small_model, strangers):
    sequences = [mutated(p.sequence, 0.15) for p in strangers[:400]]
    usual, harder = (
        [
            row.nearest_family in p.families
            for row, p in zip(rows(small_model, sequences, sensitive=each), strangers, strict=False)
        ]
        for each in (False, True)
    )
    assert sum(harder) > sum(usual) + 10


def test_a_remote_member_lies_near_its_family_and_noise_nowhere(small_model, strangers):
    remote = [p for p in strangers[:400] if len(p.families) == 1]
    predictions = classify_batch(small_model, records(*(p.sequence for p in remote), noise(60, 3)))
    *vectors, nowhere = predictions.vectors
    nearest = np.argmax(np.array(vectors) @ small_model.atlas.vectors.T, axis=1)
    right = [p.families[0] in small_model.protein(n).families for p, n in zip(remote, nearest, strict=True)]
    assert np.mean(right) > 0.75 and not nowhere.any()
