import io
import re

import numpy as np
import pytest

from classifier.methods.classifying import classify_batch
from classifier.output.predictions import Region
from classifier.reading.fasta import read_fasta
from ratvec_site.pages import alignment, figures
from ratvec_site.pages.templatetags import wording


def regions(*spans):
    return [Region(f"F{start}", None, start, end, 1, False, []) for start, end in spans]


def test_an_alignment_shows_the_residues_and_the_identity_that_were_reported(small_model, proteins):
    for prediction in classify_batch(small_model, list(read_fasta(io.BytesIO(proteins(20))))):
        for hit in prediction.neighbours:
            query, target = prediction.record.sequence, small_model.protein(hit.number).sequence
            top, bottom = alignment.aligned(query, target, hit)
            assert top.replace("-", "") == query[hit.query_start - 1 : hit.query_end]
            assert bottom.replace("-", "") == target[hit.start - 1 : hit.end]
            same = len("".join(re.findall("<b>(.*?)</b>", alignment.render(query, target, hit)))) / 2
            assert 100 * same / hit.columns == pytest.approx(hit.identity, abs=0.06)


def test_a_nested_region_gets_a_lane_of_its_own():
    assert figures.lanes(regions((1, 300), (100, 200), (295, 400))) == [0, 1, 0]


def test_marking_overlapping_regions_keeps_the_sequence():
    pieces = list(figures.stretches("ABCDEFGHIJ", regions((2, 6), (3, 4), (5, 8))))
    assert [piece for piece in pieces if piece[0]] == [
        ("A", None),
        ("BCDEF", "F2"),
        ("GH", "F5"),
        ("IJ", None),
    ]


@pytest.mark.parametrize("length", [10, 61, 457, 999, 35_000, 100_000])
def test_an_axis_has_a_few_ticks(length):
    assert 2 <= len(figures.ticks(length)) <= 5


def test_families_in_one_cell_of_the_map_share_a_dot():
    assert figures.dots(np.array([[0, 1], [0.5, 0.25], [0.5001, 0.25]])) == "M0 240h0M120 60h0"


@pytest.mark.parametrize(
    ("id", "accession"),
    [
        ("P0A7V8", "P0A7V8"),
        ("sp|P0A7V8|RS4_ECOLI", "P0A7V8"),
        ("A0A1I4YJU4_9ENTR/160-195", "A0A1I4YJU4"),
        ("WP_000123456.1", ""),
        ("contig_P0A7V8", ""),
    ],
)
def test_only_uniprots_ids_link_to_it(id, accession):
    assert wording.uniprot_url(id).rpartition("/")[2] == accession


def test_only_interpros_ids_link_to_it():
    assert wording.interpro_url("PF00163.4") == "https://www.ebi.ac.uk/interpro/entry/pfam/PF00163/"
    assert wording.interpro_url("PF00163/../x") == wording.interpro_url("a.1.1.1") == ""


def test_a_models_families_are_searched_by_any_word_in_any_case(client, model):
    listed = client.get(model.get_absolute_url(), {"search": "REDUCTASE dihydro"}).context["listed"]
    assert [each["family"].id for each in listed] == ["PF00186"]
